# Moves a ball through one mesh, in that mesh's frame.
#
# The distance from a triangle is convex along any line. So Newton's method, started before a
# collision, closes in on it without ever stepping past, and face, edge and corner need no cases
# of their own. A ball that already overlaps a triangle may not go deeper, but is not pushed out.

cdef double PATCH_STRIDES = 16  # how many sweeps like this one a new patch has room for
cdef double SLACK = 1e-5  # a graze of this share of the radius is no collision


cdef struct Plane:
    # The ball's centre keeps to where dot(normal, centre) >= level.
    Vec normal
    double level


cdef struct Hit:
    double share
    int triangle
    Plane plane
    double distance  # from the triangle, of that plane


cdef inline Vec from_edge(Vec offset, Vec edge) noexcept nogil:
    return along(offset, edge, -clamp(dot(offset, edge) / dot(edge, edge), 0, 1))


cdef inline Vec shorter(Vec one, Vec other) noexcept nogil:
    return one if dot(one, one) <= dot(other, other) else other


cdef inline Vec away_from(const Triangle* triangle, Vec point) noexcept nogil:
    """From the nearest point of a triangle to this one."""
    cdef Vec a = widen(triangle.corners[0]), b = widen(triangle.corners[1])
    cdef Vec c = widen(triangle.corners[2])
    cdef Vec ab = minus(b, a), bc = minus(c, b), ca = minus(a, c), front = cross(ab, bc)
    cdef Vec from_a = minus(point, a), from_b = minus(point, b), from_c = minus(point, c)
    cdef Vec away = Vec(INFINITY, 0, 0)
    if dot(cross(ab, from_a), front) < 0:
        away = from_edge(from_a, ab)
    if dot(cross(bc, from_b), front) < 0:
        away = shorter(away, from_edge(from_b, bc))
    if dot(cross(ca, from_c), front) < 0:
        away = shorter(away, from_edge(from_c, ca))
    return away if away.x != INFINITY else times(front, dot(from_a, front) / dot(front, front))


cdef inline Plane fence(Vec centre, Vec away, double distance, double radius) noexcept nogil:
    """The plane that keeps a ball off a triangle, from which it lies `away`."""
    cdef Vec normal = times(away, 1 / distance)
    return Plane(normal, dot(normal, centre) - max(distance - radius, 0.0))


cdef inline bint collides(
    const Triangle* triangle, Vec start, Vec way, double radius, Hit* hit
) noexcept nogil:
    """Whether the ball meets the triangle within `hit.share` of its way. If so, updates `hit`."""
    cdef Vec front = front_of(triangle)
    cdef double first = dot(front, minus(start, widen(triangle.corners[0])))
    cdef double last = first + hit.share * dot(front, way)
    cdef double clear = radius * radius * (1 - SLACK) * dot(front, front)
    if first * last > 0 and min(first * first, last * last) >= clear:
        return False  # it keeps to one side of the triangle's plane
    cdef Vec away = away_from(triangle, start)
    cdef double distance = length(away), share = 0, closing
    if distance < 1e-6 * radius and distance < 1e-12:
        return False  # on the very surface, no side is the right one
    radius = min(radius, distance)
    cdef double floor = radius * (1 - SLACK)
    cdef int _round
    for _round in range(40):
        closing = -dot(away, way) / distance
        if closing * (hit.share - share) <= distance - floor:
            return False
        if distance < radius * (1 - SLACK / 2):
            break
        share += (distance - floor) / closing
        away = away_from(triangle, along(start, way, share))
        distance = length(away)
    hit.plane.normal = times(away, 1 / distance)
    hit.plane.level = dot(hit.plane.normal, along(start, way, share)) + radius - distance
    hit.distance = radius
    hit.share = clamp(share - (radius - distance) / closing, 0, share)
    return True


cdef inline bint is_behind(const Triangle* triangle, Plane plane) noexcept nogil:
    return plane.level >= max(
        dot(plane.normal, widen(triangle.corners[0])),
        dot(plane.normal, widen(triangle.corners[1])),
        dot(plane.normal, widen(triangle.corners[2])),
    )


cdef bint sweep(
    const Mesh* mesh, Patch* patch, Vec start, Vec way, double radius, Vec up, Hit* hit
) noexcept nogil:
    """Whether the ball meets the mesh within `hit.share` of its way. If so, updates `hit`.

    `up` is the normal of the surface that it slides on, or zero. Most triangles nearby lie wholly
    below the ball, which is quick to see.
    """
    cdef Plane below = Plane(up, dot(up, start) + min(dot(up, way), 0.0) - radius * (1 - SLACK / 2))
    cdef double span = length(way)
    cdef bint found = False
    cdef int index
    cdef Walk walk
    if not length(minus(start, patch.centre)) + span + radius < patch.reach:
        lay_patch(patch, mesh, start, radius + PATCH_STRIDES * span)
    set_out(&walk, mesh, start, way, radius)
    for index in range(patch.count):
        visit(&walk, patch.roots[index])
    cdef const Node* leaf = next_leaf(&walk, hit.share)
    while leaf:
        # The walk takes the ball for a cube, whose corners reach many more leaves.
        if box_distance_squared(leaf, start) <= (radius + span * hit.share) ** 2:
            for index in range(leaf.first, leaf.first + leaf.count):
                if not is_behind(&mesh.triangles[index], below):
                    if collides(&mesh.triangles[index], start, way, radius, hit):
                        hit.triangle, found = index, True
        leaf = next_leaf(&walk, hit.share)
    return found


cdef Vec away_from_mesh(const Mesh* mesh, Vec point, double reach) noexcept nogil:
    """From the mesh's nearest point to this one. Zero if that is farther than `reach`."""
    cdef Vec nearest = zero(), away
    cdef int stack[DEEPEST + 2]
    cdef int index, waiting = 1
    cdef const Node* node
    cdef bint second
    stack[0] = 0
    while waiting:
        waiting -= 1
        node = &mesh.nodes[stack[waiting]]
        if box_distance_squared(node, point) > reach * reach:
            continue
        if not node.count:
            second = (
                box_distance_squared(&mesh.nodes[node.first + 1], point)
                < box_distance_squared(&mesh.nodes[node.first], point)
            )
            stack[waiting], stack[waiting + 1] = node.first + 1 - second, node.first + second
            waiting += 2
        for index in range(node.first, node.first + node.count):
            away = away_from(&mesh.triangles[index], point)
            if length(away) < reach:
                nearest, reach = away, length(away)
    return nearest


cdef Vec shaded(const Mesh* mesh, int index, Vec centre, Vec normal) noexcept nogil:
    """The normal of a contact, turned toward that of the smooth surface that the mesh samples."""
    cdef const Triangle* triangle = &mesh.triangles[index]
    cdef Vec front = front_of(triangle), smooth = zero(), one, other
    cdef const int16_t* own
    cdef int corner
    for corner in range(3):
        one = minus(widen(triangle.corners[(corner + 1) % 3]), centre)
        other = minus(widen(triangle.corners[(corner + 2) % 3]), centre)
        own = mesh.finishes[index].normals[corner]
        smooth = along(smooth, Vec(own[0], own[1], own[2]), max(dot(cross(one, other), front), 0.0))
    cdef double side = copysign(1, dot(front, normal))
    smooth, front = times(unit(smooth), side), times(unit(front), side)
    # A ball on a sharp edge has a normal of its own, far from either face's. That must stay.
    cdef double bend = length(minus(smooth, front))
    if same(smooth, zero()) or bend < 1e-4:
        return normal
    return unit(plus(normal, at_most(minus(smooth, normal), 2 * bend)))
