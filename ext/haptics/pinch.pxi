# A surface that pushes the ball, and what happens when another is in the way.
#
# The ball is squeezed out of a wedge. Where there is no way out, the surface that the hand presses
# on holds, and the other yields: it is passed through until it has drawn clear again.

cdef enum:
    MOST_PUSHES = 8

cdef double NARROWEST_WEDGE = 0.05  # the square of the sine of 13 degrees
cdef double CLOSE_ENOUGH = 1e-8


cdef inline void give_way(Body* body, Vec outward) noexcept nogil:
    body.around = body.yielded = True
    body.outward = unturned(body.orientation, outward)


cdef void push_ball(Proxy* proxy, Body* body, Vec place, Vec outward) noexcept nogil:
    """Move the ball to a place on a body that is being passed through. Both are in its frame."""
    cdef Contacts* contacts = &proxy.contacts
    cdef Vec target = to_room(body, place), aim = target, escape
    cdef Vec normal = turned(body.orientation, outward)
    cdef double shortfall = 0, gain
    cdef int _attempt, index
    for _attempt in range(MOST_PUSHES):
        contacts.count = 0
        slide(proxy, aim, False)
        shortfall = dot(normal, minus(target, proxy.centre))
        if shortfall < CLOSE_ENOUGH:
            break
        aim = along(proxy.centre, normal, shortfall)
        escape = minus(nearest_allowed(contacts, aim, proxy.centre), proxy.centre)
        gain = dot(escape, normal) / shortfall
        if gain > NARROWEST_WEDGE:
            aim = along(proxy.centre, escape, 1 / gain)
        elif dot(normal, minus(proxy.centre, proxy.tip)) > 0:
            for index in range(contacts.count):
                if contacts.items[index].load > 0.1:
                    give_way(contacts.items[index].body, contacts.items[index].plane.normal)
        else:
            break
    if shortfall >= CLOSE_ENOUGH and (_attempt < MOST_PUSHES - 1 or shortfall > LEAST_RADIUS / 2):
        give_way(body, normal)
    contacts.count = 0


cdef bint is_under_contact(const Proxy* proxy, const Body* body) noexcept nogil:
    """Whether it has gone on through the surface that the ball rests on, and may come back."""
    if same(proxy.normal, zero()):
        return False
    cdef Vec away = away_from_mesh(body.mesh, to_body(body, proxy.centre), FARTHEST_CARRY)
    return dot(turned(body.orientation, away), proxy.normal) >= ball_radius(proxy, body)


cdef void review_pinch(Proxy* proxy, Body* body) noexcept nogil:
    """The hand may turn round, and press on the surface that had yielded."""
    cdef Vec stretch = unturned(body.orientation, minus(proxy.centre, proxy.tip))
    if dot(body.outward, stretch) <= 0:
        if body.self_pinched:
            judge(proxy, body, False, False)
        return
    if body.self_pinched:
        return
    cdef double radius = ball_radius(proxy, body)
    cdef Vec way = times(body.outward, -4 * radius)
    cdef Vec start = minus(to_body(body, proxy.centre), way)
    cdef Hit hit
    hit.share = 1
    if (
        sweep(body.mesh, &body.patch, start, way, radius, zero(), &hit)
        and dot(stretch, hit.plane.normal) > 0.9 * length(stretch)
        and not is_in_solid(body.mesh, start)
    ):
        body.yielded = False
        push_ball(proxy, body, along(start, way, hit.share), hit.plane.normal)
        body.around = body.yielded
