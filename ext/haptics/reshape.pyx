# cython: cdivision=True
"""Finds a surface again after it has changed its shape, leapt, or been missing for a moment.

Nothing says which new triangle is which old one. So the surfaces are counted along a line
through the ball, before and after. One that was behind the ball and is now ahead has passed it.
"""

from libc.math cimport INFINITY, sqrt

from sensepipe_plugins.haptics._bodies cimport Body, to_body
from sensepipe_plugins.haptics._inside cimport MOST_CROSSINGS, is_in_solid
from sensepipe_plugins.haptics._mesh cimport Shape, cast, diameter, distance_squared
from sensepipe_plugins.haptics._pinch cimport push_ball
from sensepipe_plugins.haptics._proxy cimport (
    FARTHEST_CARRY, LEAST_RADIUS, MOST_MISSING, Probe, Proxy, ball_radius, sweep_body,
)
from sensepipe_plugins.haptics._sweep cimport Hit, away_from_mesh
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, length, minus, rotated, same, times, unit, unrotated, zero,
)

cdef enum:
    MISSING_TICKS = 500  # for which a surface that has gone is expected back


cdef struct RayHits:
    int count
    double distances[MOST_CROSSINGS + 1]  # and then infinity


cdef void cast_all(const Shape* shape, Vec start, Vec heading, RayHits* found) noexcept nogil:
    """Every surface along a ray. A doubled triangle counts once."""
    cdef double span = diameter(shape)
    cdef double t, gone = 0
    span += sqrt(distance_squared(shape, 0, start))
    found.count = 0
    while found.count < MOST_CROSSINGS:
        if cast(shape, along(start, heading, gone), times(heading, span), &t) < 0:
            break
        found.distances[found.count] = gone + t * span
        gone += t * span + shape.skin
        found.count += 1
    found.distances[found.count] = INFINITY


cdef int index_at(const RayHits* found, double distance, double tolerance) noexcept nogil:
    """Which surface is at this distance, or -1."""
    cdef int index
    for index in range(found.count):
        if abs(found.distances[index] - distance) < tolerance:
            return index
    return -1


cdef bint take_probe(
    const Proxy* proxy, const Body* body, Vec centre, Vec normal, Probe* probe
) noexcept nogil:
    """`normal` is that of the ball's contact with the body, or zero. False if it is not near."""
    cdef Vec point = to_body(body, centre)
    cdef double radius = ball_radius(proxy, body)
    cdef Vec away = away_from_mesh(&body.shape, point, radius + FARTHEST_CARRY)
    if same(away, zero()):
        return False
    probe.id, probe.taken_at, probe.origin = body.id, proxy.ticks, centre
    probe.touched = not same(normal, zero())
    probe.outward = normal if probe.touched else rotated(body.orientation, unit(away))
    cdef Vec outward = unrotated(body.orientation, probe.outward)
    cdef RayHits found
    cast_all(&body.shape, point, outward, &found)
    probe.ahead = found.count
    cast_all(&body.shape, point, times(outward, -1), &found)
    probe.behind = found.count
    # A sheet that is passing through the ball lies nearer than the surface that it rests on.
    cdef int rest = max(index_at(&found, radius, body.shape.skin), 0)
    probe.depth = found.distances[rest] if found.count else length(away)
    probe.next_depth = found.distances[rest + 1] if found.count else INFINITY
    return True


cdef int surfaces_to_exit(
    const Shape* shape, Vec origin, Vec outward, const RayHits* ahead
) noexcept nogil:
    """How many must be crossed to leave a solid. More than one, where its parts overlap."""
    cdef int count = 1
    cdef double between
    while count < ahead.count and ahead.distances[count - 1] < FARTHEST_CARRY:
        between = (ahead.distances[count - 1] + ahead.distances[count]) / 2
        if not is_in_solid(shape, along(origin, outward, between)):
            break
        count += 1
    return count


cdef int surfaces_passed(
    const Probe* probe, const RayHits* ahead, const RayHits* behind, double skin
) noexcept nogil:
    """How many thin surfaces have gone by the ball, from behind it."""
    cdef int count = min(ahead.count - probe.ahead, probe.behind - behind.count)
    if count <= 0:
        return 0
    cdef double depth = behind.distances[0]
    if abs(depth - probe.next_depth) < skin:  # what lay under the surface is now bare
        return count
    # The count may have changed far away. Believe whichever asks less movement of the surface.
    return count if ahead.distances[count - 1] + probe.depth < abs(depth - probe.depth) else 0


cdef bint restore_side(Proxy* proxy, Body* body, const Probe* probe) noexcept nogil:
    """Put the ball on the side of a surface that it was on. False if that surface is not near."""
    cdef const Shape* shape = &body.shape
    cdef Vec origin = to_body(body, probe.origin), here = to_body(body, proxy.centre)
    cdef Vec outward = unrotated(body.orientation, probe.outward)
    cdef RayHits ahead, behind
    cdef int passed
    cast_all(shape, origin, outward, &ahead)
    cast_all(shape, origin, times(outward, -1), &behind)
    cdef double radius = ball_radius(proxy, body)
    cdef int stayed = index_at(&behind, probe.depth, shape.skin) if probe.touched else -1
    cdef bint crowded = ahead.distances[0] < radius
    if not is_in_solid(shape, origin):
        passed = surfaces_passed(probe, &ahead, &behind, shape.skin)
    elif stayed >= 0 and ahead.count - crowded <= probe.ahead:
        passed, body.self_pinched, body.outward = 0, True, outward
    elif ahead.count:
        passed = surfaces_to_exit(shape, origin, outward, &ahead)
    else:
        return False
    if not passed and same(origin, here) and (stayed > 0 or (stayed == 0 and crowded)):
        return True  # another part of the same mesh is pinching the ball, and yields
    cdef double height = ahead.distances[passed - 1] if passed else -behind.distances[0]
    if abs(height + probe.depth) > FARTHEST_CARRY + LEAST_RADIUS:
        return False
    # The ball starts clear of the surface, and is swept back toward where it is now.
    cdef double overlap = radius
    if not passed:
        overlap = length(away_from_mesh(shape, origin, radius))
        height, overlap = 0, radius - overlap if overlap else 0
    height += min(2 * overlap, (ahead.distances[passed] - height) / 2)
    cdef Vec start = along(origin, outward, height)
    cdef Hit hit
    hit.t = 1
    if sweep_body(proxy, body, start, minus(here, start), radius, zero(), &hit):
        push_ball(proxy, body, along(start, minus(here, start), hit.t), hit.plane.normal)
    return True


cdef void remember_missing(Proxy* proxy, const Probe* probe) noexcept nogil:
    """If there is no room, one that was touched takes the place of one that was not."""
    cdef int index
    for index in range(proxy.missing_count):
        if proxy.missing[index].id == probe.id:
            return
    if proxy.missing_count < MOST_MISSING:
        proxy.missing[proxy.missing_count] = probe[0]
        proxy.missing_count += 1
        return
    for index in range(MOST_MISSING):
        if probe.touched and not proxy.missing[index].touched:
            proxy.missing[index] = probe[0]
            return


cdef inline void forget_missing(Proxy* proxy, int index) noexcept nogil:
    proxy.missing_count -= 1
    proxy.missing[index] = proxy.missing[proxy.missing_count]


cdef void expire_missing(Proxy* proxy) noexcept nogil:
    cdef const Probe* probe
    cdef int index
    for index in reversed(range(proxy.missing_count)):
        probe = &proxy.missing[index]
        if (
            proxy.ticks - probe.taken_at > MISSING_TICKS
            or length(minus(probe.origin, proxy.centre)) > FARTHEST_CARRY
        ):
            forget_missing(proxy, index)


cdef bint restore_missing(Proxy* proxy, Body* body, bint is_new) noexcept nogil:
    """Whether the body has brought back a missing surface.

    A new one may also stand in for a surface that was touched, and went in this same change.
    """
    cdef const Probe* probe
    cdef int index
    for index in range(proxy.missing_count):
        probe = &proxy.missing[index]
        if probe.id == body.id:
            if not restore_side(proxy, body, probe):
                return False
            forget_missing(proxy, index)
            return True
    for index in range(proxy.missing_count):
        probe = &proxy.missing[index]
        if is_new and probe.touched and probe.taken_at == proxy.ticks:
            return restore_side(proxy, body, probe)
    return False
