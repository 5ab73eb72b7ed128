# The proxy: a ball that follows the tip as closely as surfaces let it. A spring joins the two.
#
# Each round aims for the point nearest to the tip that the planes of contact allow, and sweeps
# the ball there. If it hits something, that adds a plane. If it arrives, the planes are taken
# afresh from their triangles, and those left behind are dropped. The ball moves only by sweeps,
# so it crosses nothing however fast the tip is; and every round brings it nearer, so it cannot
# cycle. At most three planes bear on the answer, but more are remembered on the way to it.
#
# The ball is never so small that it fits a crack. For a smaller tip, the spring ends where that
# would rest on the ball's planes, so a point still feels each surface just where it is.
#
# Triangles are felt from both sides. A solid that the proxy finds itself inside, because it began
# there or came in by a hole, is not felt at all until the proxy has left.

include "contacts.pxi"

cdef enum:
    MOST_ROUNDS = 32  # in one tick. A proxy that needs more catches up in the next
    DOUBT_AFTER = 32  # ticks, when being inside or outside is judged again
    LEAVING = 32  # ticks after passing through a surface, in each of which it is judged
    MOST_MISSING = 8

cdef double LEAST_RADIUS = 0.000125  # about two of an encoder's steps
cdef double FARTHEST_REACH = 16 * LEAST_RADIUS  # of a point, past the ball and into a sharp corner
cdef double SETTLED = 10  # skins, about an encoder's step. So little may wait for the next tick
cdef double FARTHEST_CARRY = 0.05  # a surface that leaps farther has not moved, but appeared


cdef struct Probe:
    # Where a body's surfaces were, along a line in the room that runs out from it through the ball.
    long id, taken_at
    bint touched
    Vec origin, outward
    int ahead, behind  # how many surfaces
    double depth, next_depth  # of the first two behind


cdef struct Proxy:
    Vec position  # the spring's end
    Vec centre  # the ball's
    Vec tip, normal  # the last tick's. The normal is of what it rested on, or zero
    double radius  # the tip's
    bint shading
    Body* bodies
    int body_count
    Contacts contacts
    Probe missing[MOST_MISSING]  # surfaces that were near until a moment ago
    int missing_count
    long ticks


cdef struct Touch:
    Vec stretch  # of the spring; zero when free
    Material material


include "seams.pxi"
include "pinch.pxi"


cdef inline double tip_radius(const Proxy* proxy, const Body* body) noexcept nogil:
    return max(proxy.radius, body.mesh.skin)


cdef inline double ball_radius(const Proxy* proxy, const Body* body) noexcept nogil:
    return max(tip_radius(proxy, body), LEAST_RADIUS)


cdef inline double margin_at(const Proxy* proxy, const Body* body, double distance) noexcept nogil:
    """A contact's margin, when the ball's centre is this far from the surface."""
    return max(min(distance, ball_radius(proxy, body)) - tip_radius(proxy, body), 0.0)


cdef bint advance(Proxy* proxy, Vec target, Contact* contact) noexcept nogil:
    """Sweep the ball toward `target`. Returns whether it arrives; if not, sets `contact`."""
    cdef Vec way = minus(target, proxy.centre), up = zero()
    cdef Hit hit
    cdef Body* body
    cdef int index
    if proxy.contacts.count:
        up = proxy.contacts.items[proxy.contacts.count - 1].plane.normal
    hit.share, contact.body = 1, NULL
    for index in range(proxy.body_count):
        body = &proxy.bodies[index]
        if not body.around and sweep(
            body.mesh,
            &body.patch,
            to_body(body, proxy.centre),
            unturned(body.orientation, way),
            ball_radius(proxy, body),
            unturned(body.orientation, up),
            &hit,
        ):
            contact.body = body
    if contact.body == NULL:
        proxy.centre = target
        return True
    proxy.centre = along(proxy.centre, way, hit.share)
    contact.triangle = hit.triangle
    contact.plane = plane_in_room(contact.body, hit.plane, proxy.centre)
    contact.margin = margin_at(proxy, contact.body, hit.distance)
    return False


cdef void refresh_contacts(Proxy* proxy) noexcept nogil:
    cdef int index, kept = 0
    cdef Contact contact
    cdef Vec centre, away
    cdef double distance, radius
    for index in range(proxy.contacts.count):
        contact = proxy.contacts.items[index]
        centre, radius = to_body(contact.body, proxy.centre), ball_radius(proxy, contact.body)
        away = away_from(&contact.body.mesh.triangles[contact.triangle], centre)
        distance = length(away)
        if contact.load > 0 and 0 < distance <= 1.05 * radius and not contact.body.around:
            contact.plane = plane_in_room(
                contact.body, fence(centre, away, distance, radius), proxy.centre
            )
            contact.margin = margin_at(proxy, contact.body, distance)
            proxy.contacts.items[kept] = contact
            kept += 1
    proxy.contacts.count = kept


cdef Vec slide(Proxy* proxy, Vec tip, bint friction) noexcept nogil:
    """Bring the ball as near to the tip as it goes. Returns where its planes would let it go."""
    cdef Contacts* contacts = &proxy.contacts
    cdef Contact contact
    cdef Vec allowed, way
    cdef double grip, span, stride = 0, close_enough = 0
    cdef int round
    refresh_contacts(proxy)
    for round in range(MOST_ROUNDS + 1):
        allowed = nearest_allowed(contacts, tip, proxy.centre)
        way = minus(allowed, proxy.centre)
        span = length(way)
        grip = friction_reach(contacts, tip, proxy.centre) if friction else 0
        if round == MOST_ROUNDS or (span <= grip + close_enough and not same(allowed, tip)):
            break
        if not same(allowed, tip):
            stride = span - grip
            close_enough = min(stride / 2, SETTLED * contacts.items[0].body.mesh.skin)
            if advance(proxy, along(allowed, way, -grip / span), &contact):
                refresh_contacts(proxy)
                continue
        elif 0 < stride < span:  # it has slid off an edge, and the next face is probably near
            span, stride = stride / span, 0
            if advance(proxy, along(proxy.centre, way, span), &contact):
                contacts.count = 0
                continue
        elif span == 0 or advance(proxy, tip, &contact):
            contacts.count = 0
            break
        add_contact(contacts, contact)
    return allowed


cdef bint judge(Proxy* proxy, Body* body, bint was_around, bint appeared) noexcept nogil:
    """Decide whether the body is around the proxy. A ball that is leaving must get quite clear."""
    cdef Vec point = to_body(body, proxy.centre)
    cdef double radius = ball_radius(proxy, body)
    body.walled_in = (
        body.mesh.has_rims and is_walled_in(body.mesh, point, body.walled_in, appeared)
    )
    body.around = (
        body.walled_in
        or (was_around and not same(away_from_mesh(body.mesh, point, radius), zero()))
        or (body.yielded and is_under_contact(proxy, body))
        or is_in_solid(body.mesh, point)
    )
    body.yielded, body.self_pinched = body.yielded and body.around, False
    body.judged_at = proxy.ticks
    return body.around


cdef inline bint is_in_doubt(const Proxy* proxy, const Body* body) noexcept nogil:
    cdef bint may_change = body.around or (body.mesh.has_rims and not body.self_pinched)
    return may_change and proxy.ticks - body.judged_at >= DOUBT_AFTER


cdef Touch follow(Proxy* proxy, Vec tip) noexcept nogil:
    """One tick's movement."""
    cdef Body* body
    cdef Vec start = proxy.centre, way
    cdef double share
    cdef int index
    proxy.ticks += 1
    proxy.tip = tip
    for index in range(proxy.body_count):
        body = &proxy.bodies[index]
        if body.yielded or body.self_pinched:
            review_pinch(proxy, body)
        if body.around:
            way = unturned(body.orientation, minus(tip, start))
            if cast(body.mesh, to_body(body, start), way, &share) >= 0:
                body.crossed_at = proxy.ticks
            if proxy.ticks - body.crossed_at < LEAVING or is_in_doubt(proxy, body):
                judge(proxy, body, True, False)
    cdef Vec allowed = slide(proxy, tip, True)
    for index in range(proxy.contacts.count):
        body = proxy.contacts.items[index].body
        if is_in_doubt(proxy, body) and judge(proxy, body, False, False):
            allowed = slide(proxy, tip, True)
            break
    allowed = cross_seam(proxy, tip, allowed)
    proxy.normal = bearing_normal(&proxy.contacts, NULL)
    return touch_from(proxy, tip, allowed)


cdef Vec reach_from_ball(Proxy* proxy, Vec way) noexcept nogil:
    """How far along `way` the tip can go from the ball's centre. Within the ball, all is clear."""
    cdef Body* body
    cdef Hit hit
    cdef int index
    if length(way) <= LEAST_RADIUS and proxy.contacts.count < 2:
        return plus(proxy.centre, way)
    way, hit.share = at_most(way, FARTHEST_REACH), 1
    for index in range(proxy.body_count):
        body = &proxy.bodies[index]
        if not body.around:
            sweep(
                body.mesh,
                &body.patch,
                to_body(body, proxy.centre),
                unturned(body.orientation, way),
                tip_radius(proxy, body) * (1 - 10 * SLACK),
                zero(),
                &hit,
            )
    return along(proxy.centre, way, hit.share)


cdef Touch touch_from(Proxy* proxy, Vec tip, Vec allowed) noexcept nogil:
    """Place the spring's end. `allowed` is where the ball's planes would let the ball go."""
    cdef Contacts felt
    cdef Vec rest = nearest_for_tip(&proxy.contacts, tip, proxy.centre, &felt)
    if same(rest, tip) and length(minus(allowed, proxy.centre)) < LEAST_RADIUS:
        proxy.position = tip
    elif same(rest, allowed):
        proxy.position = proxy.centre
    else:
        proxy.position = reach_from_ball(proxy, minus(rest, allowed))
    cdef Touch touch = Touch(minus(proxy.position, tip), material_felt(&felt))
    cdef Vec push = minus(rest, tip), smooth = zero(), normal
    cdef const Contact* contact
    cdef const Body* body
    cdef int index
    if proxy.shading:
        for index in range(felt.count):
            contact, body = &felt.items[index], felt.items[index].body
            if contact.load > 0:
                normal = unturned(body.orientation, contact.plane.normal)
                normal = shaded(body.mesh, contact.triangle, to_body(body, proxy.centre), normal)
                smooth = along(smooth, turned(body.orientation, normal), contact.load)
        touch.stretch = along(minus(touch.stretch, push), unit(smooth), length(push))
    return touch
