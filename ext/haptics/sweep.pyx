# cython: cdivision=True
"""The narrow phase: sweeps a ball through one shape, in its frame, by conservative advancement.

The distance from a triangle is convex along any line. So Newton's method, started before a
collision, closes in on it without ever stepping past, and face, edge and corner need no cases
of their own. A ball that already overlaps a triangle may not go deeper, but is not pushed out.
"""

from libc.math cimport copysign
from libc.stdint cimport int16_t

from sensepipe_plugins.haptics._boxes cimport DEEPEST, Node, box_distance_squared
from sensepipe_plugins.haptics._mesh cimport (
    MOST_ROOTS, Corners, Shape, Traversal, begin_traversal, corners_of, distance_squared, next_leaf,
    normal_of, push_root,
)
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamp, clamped, cross, dot, length, minus, plus, same, times, unit, unscaled, zero,
)

cdef double CACHED_SWEEPS = 16  # how many sweeps like this one a new cache has room for


cdef inline bint collides(
    const Corners* triangle, Vec start, Vec delta, double radius, Hit* hit
) noexcept nogil:
    """Whether the ball meets the triangle before `hit.t`. If so, updates `hit`."""
    cdef Vec front = normal_of(triangle[0])
    cdef double first = dot(front, minus(start, triangle.a))
    cdef double last = first + hit.t * dot(front, delta)
    cdef double clear = radius * radius * (1 - SLACK) * dot(front, front)
    if first * last > 0 and min(first * first, last * last) >= clear:
        return False  # it keeps to one side of the triangle's plane
    cdef Vec away = away_from(triangle, start)
    cdef double distance = length(away), t = 0, closing
    if distance < 1e-6 * radius and distance < 1e-12:
        return False  # on the very surface, no side is the right one
    radius = min(radius, distance)
    cdef double floor = radius * (1 - SLACK)
    cdef int _round
    for _round in range(40):
        closing = -dot(away, delta) / distance
        if closing * (hit.t - t) <= distance - floor:
            return False
        if distance < radius * (1 - SLACK / 2):
            break
        t += (distance - floor) / closing
        away = away_from(triangle, along(start, delta, t))
        distance = length(away)
    hit.plane.normal = times(away, 1 / distance)
    hit.plane.level = dot(hit.plane.normal, along(start, delta, t)) + radius - distance
    hit.distance = radius
    hit.t = clamp(t - (radius - distance) / closing, 0, t)
    return True


cdef inline bint is_behind(const Corners* triangle, Plane plane) noexcept nogil:
    return plane.level >= max(
        dot(plane.normal, triangle.a), dot(plane.normal, triangle.b), dot(plane.normal, triangle.c)
    )


cdef void fill_cache(NodeCache* cache, const Shape* shape, Vec centre, double reach) noexcept nogil:
    """Open the branches that are within reach, in turn, for as long as there is room."""
    cdef const Node* node
    cdef int near[2]
    cdef int child, found, index = 0, unopened = 0
    cache.centre, cache.reach, cache.count, cache.roots[0] = centre, reach, 1, 0
    while unopened < cache.count:
        index %= cache.count
        node, found = &shape.mesh.nodes[cache.roots[index]], 0
        for child in range(node.first, node.first + 2 * (not node.count)):
            near[found] = child
            found += distance_squared(shape, child, centre) <= reach * reach
        if node.count or cache.count + found > MOST_ROOTS + 1:
            index, unopened = index + 1, unopened + 1
            continue
        cache.count -= 1
        cache.roots[index] = cache.roots[cache.count]
        for child in range(found):
            cache.roots[cache.count] = near[child]
            cache.count += 1
        index, unopened = index + 1, 0


cdef bint sweep(
    const Shape* shape, NodeCache* cache, Vec start, Vec delta, double radius, Vec up, Hit* hit
) noexcept nogil:
    """Whether the ball meets the mesh before `hit.t`. If so, updates `hit`.

    `up` is the normal of the surface that it slides on, or zero. Most triangles nearby lie wholly
    below the ball, which is quick to see.
    """
    cdef double lowest = dot(up, start) + min(dot(up, delta), 0.0)
    cdef Plane below = Plane(up, lowest - radius * (1 - SLACK / 2))
    cdef double span = length(delta)
    cdef bint found = False
    cdef int index
    cdef Corners triangle
    cdef Traversal walk
    if not length(minus(start, cache.centre)) + span + radius < cache.reach:
        fill_cache(cache, shape, start, radius + CACHED_SWEEPS * span)
    begin_traversal(&walk, shape, start, delta, radius)
    for index in range(cache.count):
        push_root(&walk, cache.roots[index])
    cdef const Node* leaf = next_leaf(&walk, hit.t)
    while leaf:
        # The traversal takes the ball for a cube, whose corners reach many more leaves.
        if box_distance_squared(leaf, shape.scale, start) <= (radius + span * hit.t) ** 2:
            for index in range(leaf.first, leaf.first + leaf.count):
                triangle = corners_of(shape, index)
                if is_behind(&triangle, below):
                    continue
                if collides(&triangle, start, delta, radius, hit):
                    hit.triangle, found = index, True
        leaf = next_leaf(&walk, hit.t)
    return found


cdef Vec away_from_mesh(const Shape* shape, Vec point, double reach) noexcept nogil:
    """From the mesh's nearest point to this one. Zero if that is farther than `reach`."""
    cdef Vec nearest = zero(), away
    cdef int stack[DEEPEST + 2]
    cdef int index, waiting = 1
    cdef const Node* node
    cdef Corners triangle
    cdef bint second
    stack[0] = 0
    while waiting:
        waiting -= 1
        node = &shape.mesh.nodes[stack[waiting]]
        if box_distance_squared(node, shape.scale, point) > reach * reach:
            continue
        if not node.count:
            second = (
                distance_squared(shape, node.first + 1, point)
                < distance_squared(shape, node.first, point)
            )
            stack[waiting], stack[waiting + 1] = node.first + 1 - second, node.first + second
            waiting += 2
        for index in range(node.first, node.first + node.count):
            triangle = corners_of(shape, index)
            away = away_from(&triangle, point)
            if length(away) < reach:
                nearest, reach = away, length(away)
    return nearest


cdef Vec shaded(const Shape* shape, int index, Vec centre, Vec normal) noexcept nogil:
    """Force shading: a contact's normal, turned toward the smooth surface that the mesh samples."""
    cdef Corners triangle = corners_of(shape, index)
    cdef Vec[3] corners = [triangle.a, triangle.b, triangle.c]
    cdef Vec front = normal_of(triangle), smooth = zero(), one, other
    cdef const int16_t* own
    cdef int corner
    for corner in range(3):
        one = minus(corners[(corner + 1) % 3], centre)
        other = minus(corners[(corner + 2) % 3], centre)
        own = shape.mesh.faces[index].normals[corner]
        smooth = along(smooth, Vec(own[0], own[1], own[2]), max(dot(cross(one, other), front), 0.0))
    cdef double side = copysign(1, dot(front, normal))
    smooth, front = times(unit(unscaled(smooth, shape.scale)), side), times(unit(front), side)
    # A ball on a sharp edge has a normal of its own, far from either face's. That must stay.
    cdef double bend = length(minus(smooth, front))
    if same(smooth, zero()) or bend < 1e-4:
        return normal
    return unit(plus(normal, clamped(minus(smooth, normal), 2 * bend)))
