# cython: cdivision=True
"""A surface that pushes the ball, and what happens when another is in the way.

The ball is squeezed out of a wedge. Where there is no way out, the surface that the hand presses
on holds, and the other yields: it is passed through until it has drawn clear again. One that a
physics engine moves always yields, so that it cannot force the ball through a wall.
"""

from sensepipe_plugins.haptics._bodies cimport Body, to_body, to_room
from sensepipe_plugins.haptics._contacts cimport Contact, Contacts, nearest_allowed
from sensepipe_plugins.haptics._enclosure cimport classify, track
from sensepipe_plugins.haptics._inside cimport is_in_solid
from sensepipe_plugins.haptics._proxy cimport LEAST_RADIUS, Proxy, ball_radius, slide, sweep_body
from sensepipe_plugins.haptics._sweep cimport Hit
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, dot, length, minus, rotated, times, unrotated, zero,
)

cdef enum:
    MOST_PUSHES = 8

cdef double NARROWEST_WEDGE = 0.05  # the square of the sine of 13 degrees
cdef double CLOSE_ENOUGH = 1e-8


cdef inline void mark_yielded(Proxy* proxy, Body* body, Vec outward) noexcept nogil:
    body.passable = body.yielded = True
    body.outward = unrotated(body.orientation, outward)
    track(proxy, body)


cdef void push_ball(Proxy* proxy, Body* body, Vec place, Vec outward) noexcept nogil:
    """Move the ball to a place on a body that is being passed through. Both are in its frame."""
    cdef Contacts* contacts = &proxy.contacts
    cdef Vec target = to_room(body, place), aim = target, escape
    cdef Vec normal = rotated(body.orientation, outward)
    cdef const Contact* contact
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
        elif dot(normal, minus(proxy.centre, proxy.tip)) > 0 and not body.gives_way:
            for index in range(contacts.count):
                contact = &contacts.items[index]
                if contact.load > 0.1:
                    mark_yielded(proxy, contact.body, contact.plane.normal)
        else:
            break
    if shortfall >= CLOSE_ENOUGH and (_attempt < MOST_PUSHES - 1 or shortfall > LEAST_RADIUS / 2):
        mark_yielded(proxy, body, normal)
    contacts.count = 0


cdef void review_pinch(Proxy* proxy, Body* body) noexcept nogil:
    """The hand may turn round, and press on the surface that had yielded."""
    cdef Vec stretch = unrotated(body.orientation, minus(proxy.centre, proxy.tip))
    if dot(body.outward, stretch) <= 0:
        if body.self_pinched:
            classify(proxy, body, False, False)
        return
    if body.self_pinched:
        return
    cdef double radius = ball_radius(proxy, body)
    cdef Vec delta = times(body.outward, -4 * radius)
    cdef Vec start = minus(to_body(body, proxy.centre), delta)
    cdef Hit hit
    hit.t = 1
    if (
        sweep_body(proxy, body, start, delta, radius, zero(), &hit)
        and dot(stretch, hit.plane.normal) > 0.9 * length(stretch)
        and not is_in_solid(&body.shape, start)
    ):
        body.yielded = False
        push_ball(proxy, body, along(start, delta, hit.t), hit.plane.normal)
        body.passable = body.yielded
