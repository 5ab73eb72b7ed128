# Finds a surface again after it has changed its shape, leapt, or been missing for a moment.
#
# Nothing says which new triangle is which old one. So the surfaces are counted along a line
# through the ball, before and after. One that was behind the ball and is now ahead has passed it.

cdef enum:
    MISSING_TICKS = 500  # for which a surface that has gone is expected back


cdef struct Piercings:
    int count
    double distances[MOST_CROSSINGS + 1]  # and then infinity


cdef void pierce(const Mesh* mesh, Vec start, Vec heading, Piercings* found) noexcept nogil:
    """Every surface along a ray. A doubled triangle counts once."""
    cdef double span = length(minus(widen(mesh.nodes.high), widen(mesh.nodes.low)))
    cdef double share, gone = 0
    span += sqrt(box_distance_squared(mesh.nodes, start))
    found.count = 0
    while found.count < MOST_CROSSINGS:
        if cast(mesh, along(start, heading, gone), times(heading, span), &share) < 0:
            break
        found.distances[found.count] = gone + share * span
        gone += share * span + mesh.skin
        found.count += 1
    found.distances[found.count] = INFINITY


cdef int index_at(const Piercings* found, double distance, double tolerance) noexcept nogil:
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
    cdef Vec away = away_from_mesh(body.mesh, point, radius + FARTHEST_CARRY)
    if same(away, zero()):
        return False
    probe.id, probe.taken_at, probe.origin = body.id, proxy.ticks, centre
    probe.touched = not same(normal, zero())
    probe.outward = normal if probe.touched else turned(body.orientation, unit(away))
    cdef Vec outward = unturned(body.orientation, probe.outward)
    cdef Piercings found
    pierce(body.mesh, point, outward, &found)
    probe.ahead = found.count
    pierce(body.mesh, point, times(outward, -1), &found)
    probe.behind = found.count
    # A sheet that is passing through the ball lies nearer than the surface that it rests on.
    cdef int rest = max(index_at(&found, radius, body.mesh.skin), 0)
    probe.depth = found.distances[rest] if found.count else length(away)
    probe.next_depth = found.distances[rest + 1] if found.count else INFINITY
    return True


cdef int surfaces_to_exit(
    const Mesh* mesh, Vec origin, Vec outward, const Piercings* ahead
) noexcept nogil:
    """How many must be crossed to leave a solid. More than one, where its parts overlap."""
    cdef int count = 1
    cdef double between
    while count < ahead.count and ahead.distances[count - 1] < FARTHEST_CARRY:
        between = (ahead.distances[count - 1] + ahead.distances[count]) / 2
        if not is_in_solid(mesh, along(origin, outward, between)):
            break
        count += 1
    return count


cdef int surfaces_passed(
    const Probe* probe, const Piercings* ahead, const Piercings* behind, double skin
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
    cdef const Mesh* mesh = body.mesh
    cdef Vec origin = to_body(body, probe.origin), here = to_body(body, proxy.centre)
    cdef Vec outward = unturned(body.orientation, probe.outward)
    cdef Piercings ahead, behind
    cdef int passed
    pierce(mesh, origin, outward, &ahead)
    pierce(mesh, origin, times(outward, -1), &behind)
    cdef double radius = ball_radius(proxy, body)
    cdef int stayed = index_at(&behind, probe.depth, mesh.skin) if probe.touched else -1
    cdef bint crowded = ahead.distances[0] < radius
    if not is_in_solid(mesh, origin):
        passed = surfaces_passed(probe, &ahead, &behind, mesh.skin)
    elif stayed >= 0 and ahead.count - crowded <= probe.ahead:
        passed, body.self_pinched, body.outward = 0, True, outward
    elif ahead.count:
        passed = surfaces_to_exit(mesh, origin, outward, &ahead)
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
        overlap = length(away_from_mesh(mesh, origin, radius))
        height, overlap = 0, radius - overlap if overlap else 0
    height += min(2 * overlap, (ahead.distances[passed] - height) / 2)
    cdef Vec start = along(origin, outward, height)
    cdef Hit hit
    hit.share = 1
    if sweep(mesh, &body.patch, start, minus(here, start), radius, zero(), &hit):
        push_ball(proxy, body, along(start, minus(here, start), hit.share), hit.plane.normal)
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
