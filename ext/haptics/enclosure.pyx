# cython: cdivision=True
"""Which bodies the proxy is inside, and so passes through. Each tick reviews only those."""

from sensepipe_plugins.haptics._bodies cimport Body, to_body
from sensepipe_plugins.haptics._broadphase cimport MOST_OVERLAPPING
from sensepipe_plugins.haptics._inside cimport is_in_solid, is_walled_in
from sensepipe_plugins.haptics._proxy cimport FARTHEST_CARRY, Proxy, ball_radius
from sensepipe_plugins.haptics._sweep cimport away_from_mesh
from sensepipe_plugins.haptics._vectors cimport Vec, dot, rotated, same, zero


cdef inline bint needs_tracking(const Body* body) noexcept nogil:
    return body.passable or body.walled_in or body.yielded or body.self_pinched


cdef void track(Proxy* proxy, Body* body) noexcept nogil:
    """Call this whenever a body may have come to need it."""
    if body.tracked or not needs_tracking(body):
        return
    if proxy.tracked_count == MOST_OVERLAPPING:
        proxy.crowded = True
        reset_state(body)
        return
    proxy.tracked[proxy.tracked_count], body.tracked = body, True
    proxy.tracked_count += 1


cdef void drop_untracked(Proxy* proxy) noexcept nogil:
    cdef int index, kept = 0
    cdef Body* body
    for index in range(proxy.tracked_count):
        body = proxy.tracked[index]
        proxy.tracked[kept], body.tracked = body, needs_tracking(body)
        kept += body.tracked
    proxy.tracked_count = kept


cdef inline void reset_state(Body* body) noexcept nogil:
    body.passable = body.walled_in = body.yielded = body.self_pinched = body.tracked = False


cdef void reset_tracked(Proxy* proxy) noexcept nogil:
    """Take the proxy to be outside everything."""
    cdef int index
    for index in range(proxy.tracked_count):
        reset_state(proxy.tracked[index])
    proxy.tracked_count = 0


cdef bint is_under_contact(const Proxy* proxy, const Body* body) noexcept nogil:
    """Whether it has gone on through the surface that the ball rests on, and may come back."""
    if same(proxy.normal, zero()):
        return False
    cdef Vec away = away_from_mesh(&body.shape, to_body(body, proxy.centre), FARTHEST_CARRY)
    return dot(rotated(body.orientation, away), proxy.normal) >= ball_radius(proxy, body)


cdef bint classify(Proxy* proxy, Body* body, bint was_passable, bint appeared) noexcept nogil:
    """Decide whether the body encloses the proxy. A ball that is leaving must get quite clear."""
    cdef Vec point = to_body(body, proxy.centre)
    cdef double radius = ball_radius(proxy, body)
    body.walled_in = (
        body.shape.mesh.has_rims and is_walled_in(&body.shape, point, body.walled_in, appeared)
    )
    body.passable = (
        body.held
        or body.walled_in
        or (was_passable and not same(away_from_mesh(&body.shape, point, radius), zero()))
        or (body.yielded and is_under_contact(proxy, body))
        or is_in_solid(&body.shape, point)
    )
    body.yielded, body.self_pinched = body.yielded and body.passable, False
    body.classified_at = proxy.ticks
    track(proxy, body)
    return body.passable
