# cython: cdivision=True
# The solids of a scene, as the tick sees them: shapes with places, in nested hierarchies of boxes.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._boxes cimport Node, empty, grow
from sensepipe_plugins.haptics._mesh cimport Shape
from sensepipe_plugins.haptics._vectors cimport (
    Quat, Vec, minus, plus, rotated, same, scaled, times, to_vec, unrotated,
)

cdef enum:
    LEVELS = 3  # of sets: the sources, one source's things, and the copies of one thing


cdef struct Material:
    double stiffness, friction, damping, static_friction, bumps


cdef struct Body:
    int64_t id  # the same from scene to scene
    const BodySet* members  # NULL, unless it only stands for a set
    Shape shape
    Vec position
    Quat orientation
    Material material
    int path[LEVELS]  # its index in the set at each level
    int copies  # how many its `Instances` has; 0 for a model
    # The rest is the tick's own. All zero means that the proxy is plainly outside it.
    bint passable  # it is not felt, as the proxy is inside it or it has yielded
    bint gives_way  # in any pinch, as the proxy could not hold it back in a physics engine
    bint held  # by the button, and so passable
    bint walled_in
    bint yielded  # in a pinch, to another body
    bint self_pinched  # it has closed on the proxy, and is felt from within while it is pressed
    bint tracked  # it is in the proxy's list of those for which any of the above holds
    Vec outward  # in its own frame, toward the side that the proxy was on before either pinch
    int64_t classified_at, crossed_at
    Body* match  # while the scene changes, the same solid on the other side of the change


cdef struct BodySet:
    Body* bodies
    int count
    Node* nodes  # each leaf names one body. NULL if none is present
    Node bounds  # as built. Builders read no box of `nodes`, as the tick may be widening those


cdef inline Vec to_body(const Body* body, Vec point) noexcept nogil:
    return unrotated(body.orientation, minus(point, body.position))


cdef inline Vec to_room(const Body* body, Vec point) noexcept nogil:
    return plus(rotated(body.orientation, point), body.position)


cdef inline bint has_same_shape(const Body* one, const Body* other) noexcept nogil:
    return one.shape.mesh == other.shape.mesh and same(one.shape.scale, other.shape.scale)


cdef inline bint is_unchanged(const Body* body, const Body* old) noexcept nogil:
    cdef Quat now = body.orientation, then = old.orientation
    return (
        has_same_shape(body, old) and same(body.position, old.position)
        and same(Vec(now.x, now.y, now.z), Vec(then.x, then.y, then.z)) and now.w == then.w
    )


cdef inline void enclose_body(Node* box, const Body* body) noexcept nogil:
    """With its skin, and with room for the rounding of floats."""
    if body.members:
        empty(box)
        grow(box, body.members.bounds.low)
        grow(box, body.members.bounds.high)
        return
    cdef const Node* own = body.shape.mesh.nodes
    cdef Vec low = scaled(to_vec(own.low), body.shape.scale)
    cdef Vec half = times(minus(scaled(to_vec(own.high), body.shape.scale), low), 0.5)
    cdef Vec middle = to_room(body, plus(low, half))
    cdef Vec x = rotated(body.orientation, Vec(half.x, 0, 0))
    cdef Vec y = rotated(body.orientation, Vec(0, half.y, 0))
    cdef Vec z = rotated(body.orientation, Vec(0, 0, half.z))
    set_side(box, 0, middle.x, abs(x.x) + abs(y.x) + abs(z.x) + body.shape.skin)
    set_side(box, 1, middle.y, abs(x.y) + abs(y.y) + abs(z.y) + body.shape.skin)
    set_side(box, 2, middle.z, abs(x.z) + abs(y.z) + abs(z.z) + body.shape.skin)


cdef inline void set_side(Node* box, int axis, double middle, double half) noexcept nogil:
    half += 2e-7 * (abs(middle) + half)
    box.low[axis], box.high[axis] = <float>(middle - half), <float>(middle + half)
