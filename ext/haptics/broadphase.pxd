# cython: cdivision=True
# What other modules may use of broadphase.pyx.

from sensepipe_plugins.haptics._bodies cimport LEVELS, Body, BodySet
from sensepipe_plugins.haptics._boxes cimport (
    DEEPEST, Node, SweptBox, box_distance_squared, entry, swept_box,
)
from sensepipe_plugins.haptics._vectors cimport Vec, length, ones

cdef enum:
    MOST_OVERLAPPING = 256  # bodies whose boxes one query may meet. More would make the tick late
    MOST_NEIGHBORS = 2 * MOST_OVERLAPPING + 1


cdef struct Branch:
    const BodySet* set
    const Node* node
    double entry


cdef struct BodySearch:
    # Visits the bodies whose boxes a ball meets on its way along a line, nearest first.
    SweptBox swept
    Vec start
    double radius, span
    int waiting
    Branch stack[LEVELS * (DEEPEST + 1)]
    int found
    bint* crowded  # is set if there are too many, which ends this search and any later one


cdef struct Neighbors:
    int count
    Body* bodies[MOST_NEIGHBORS]
    double distances[MOST_NEIGHBORS]  # squared, to their boxes


cdef bint find_neighbors(
    const BodySet* scene, Vec centre, double radius, double reach, Neighbors* found
) noexcept nogil
cdef Body* find_in(const BodySet* scene, const Body* wanted) noexcept nogil


cdef inline void push_branch(
    BodySearch* search, const BodySet* set, const Node* node, double t
) noexcept nogil:
    search.stack[search.waiting] = Branch(set, node, t)
    search.waiting += t <= 1


cdef inline void begin_search(
    BodySearch* search, const BodySet* scene, Vec start, Vec delta, double radius, bint* crowded
) noexcept nogil:
    search.waiting, search.found, search.crowded = 0, 0, crowded
    search.swept, search.start = swept_box(start, delta, radius), start
    search.radius, search.span = radius, length(delta)
    if scene and scene.nodes and not crowded[0]:
        push_branch(search, scene, scene.nodes, entry(&search.swept, scene.nodes))


cdef inline Body* next_body(BodySearch* search, double until) noexcept nogil:
    """The next whose box is reached by t = `until`. NULL when none is."""
    cdef double first, second, reach = search.radius + search.span * until
    cdef const Node* children
    cdef Branch branch
    cdef Body* body
    cdef int nearer
    while search.waiting:
        search.waiting -= 1
        branch = search.stack[search.waiting]
        if branch.entry > until:
            continue
        while branch.node.count and branch.set.bodies[branch.node.first].members:
            branch.set = branch.set.bodies[branch.node.first].members
            branch.node = branch.set.nodes  # which has the same box
        # The slab test takes the ball for a cube, whose corners reach many more boxes.
        if box_distance_squared(branch.node, ones(), search.start) > reach * reach:
            continue
        if branch.node.count:
            body = &branch.set.bodies[branch.node.first]
            search.found += 1
            search.crowded[0] |= search.found > MOST_OVERLAPPING
            return NULL if search.crowded[0] else body
        children = &branch.set.nodes[branch.node.first]
        first, second = entry(&search.swept, children), entry(&search.swept, children + 1)
        nearer = second < first
        push_branch(search, branch.set, children + 1 - nearer, max(first, second))
        push_branch(search, branch.set, children + nearer, min(first, second))
    return NULL
