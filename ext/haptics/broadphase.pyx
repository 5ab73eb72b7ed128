# cython: cdivision=True
"""The broad phase: finds the few bodies that a ball may meet, among any number."""

from sensepipe_plugins.haptics._bodies cimport Body, BodySet
from sensepipe_plugins.haptics._boxes cimport Node, box_distance_squared
from sensepipe_plugins.haptics._vectors cimport Vec, ones

cdef enum:
    NEAREST = 32  # bodies that are followed through a change of scene, if fewer hold the ball


cdef bint find_neighbors(
    const BodySet* scene, Vec centre, double radius, double reach, Neighbors* found
) noexcept nogil:
    """All whose boxes hold a ball, and then the nearest within reach. False if too many hold it."""
    cdef double limit = reach * reach
    found.count = 0
    if scene and scene.nodes:
        collect_neighbors(scene, scene.nodes, centre, radius * radius, &limit, found)
    return found.count <= MOST_OVERLAPPING


cdef void collect_neighbors(
    const BodySet* set, const Node* node, Vec centre, double least, double* limit, Neighbors* found
) noexcept nogil:
    """A k-nearest-neighbour search. The squared distance `limit` shrinks, but not below `least`."""
    cdef double distance = box_distance_squared(node, ones(), centre)
    cdef const Node* children
    cdef Body* body
    cdef int index
    if distance > limit[0] or found.count > MOST_OVERLAPPING:
        return
    if not node.count:
        children = &set.nodes[node.first]
        index = (
            box_distance_squared(children + 1, ones(), centre)
            < box_distance_squared(children, ones(), centre)
        )
        collect_neighbors(set, children + index, centre, least, limit, found)
        collect_neighbors(set, children + 1 - index, centre, least, limit, found)
        return
    body = &set.bodies[node.first]
    if body.members:
        collect_neighbors(body.members, body.members.nodes, centre, least, limit, found)
        return
    index = found.count
    while index and found.distances[index - 1] > distance:
        found.bodies[index] = found.bodies[index - 1]
        found.distances[index] = found.distances[index - 1]
        index -= 1
    found.bodies[index], found.distances[index] = body, distance
    found.count += 1
    if found.count > NEAREST and found.distances[found.count - 1] > least:
        found.count -= 1
    if found.count >= NEAREST:  # just short of the last, so that a pile of equals is passed over
        limit[0] = max(found.distances[NEAREST - 1] * (1 - 1e-12), least)


cdef Body* find_in(const BodySet* scene, const Body* wanted) noexcept nogil:
    """The body with the same name and row in another scene, or NULL."""
    cdef Body* body = NULL
    cdef int level = 0
    while scene:
        if wanted.path[level] >= scene.count:
            return NULL
        body = &scene.bodies[wanted.path[level]]
        scene, level = body.members, level + 1
    if body and body.shape.mesh and body.id == wanted.id and body.copies == wanted.copies:
        return body
    return NULL
