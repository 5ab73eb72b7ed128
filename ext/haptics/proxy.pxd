# cython: cdivision=True
# What other modules may use of proxy.pyx.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._bodies cimport Body, BodySet
from sensepipe_plugins.haptics._broadphase cimport MOST_OVERLAPPING
from sensepipe_plugins.haptics._contacts cimport Contact, Contacts
from sensepipe_plugins.haptics._sweep cimport Hit, NodeCache, sweep
from sensepipe_plugins.haptics._vectors cimport Vec

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double LEAST_RADIUS "0.000125"  # about two of an encoder's steps
    const double FARTHEST_CARRY "0.05"  # a surface that leaps farther has not moved, but appeared

cdef enum:
    MOST_MISSING = 8
    CACHES = 16


cdef struct Probe:
    # Where a body's surfaces were, along a line in the room that runs out from it through the ball.
    int64_t id, taken_at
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
    const BodySet* scene
    bint crowded  # by more bodies than a tick has time for, so that it must be placed afresh
    Body* tracked[MOST_OVERLAPPING]  # those that it is not plainly outside
    int tracked_count
    NodeCache caches[CACHES]  # direct-mapped, by the body's address
    const Body* cached[CACHES]
    Contacts contacts
    Probe missing[MOST_MISSING]  # surfaces that were near until a moment ago
    int missing_count
    Vec crept  # how far the ball has gone by itself, since it last counted as sliding
    int64_t slid_at
    bint is_stuck  # so that static friction holds it
    int64_t ticks


cdef Body* sweep_scene(Proxy* proxy, Vec delta, Vec up, bint as_tip, Hit* hit) noexcept nogil
cdef bint advance(Proxy* proxy, Vec target, Contact* contact) noexcept nogil
cdef Vec slide(Proxy* proxy, Vec tip, bint friction) noexcept nogil


cdef inline double tip_radius(const Proxy* proxy, const Body* body) noexcept nogil:
    return max(proxy.radius, body.shape.skin)


cdef inline double ball_radius(const Proxy* proxy, const Body* body) noexcept nogil:
    return max(tip_radius(proxy, body), LEAST_RADIUS)


cdef inline double margin_at(const Proxy* proxy, const Body* body, double distance) noexcept nogil:
    """A contact's margin, when the ball's centre is this far from the surface."""
    return max(min(distance, ball_radius(proxy, body)) - tip_radius(proxy, body), 0.0)


cdef inline bint sweep_body(
    Proxy* proxy, const Body* body, Vec start, Vec delta, double radius, Vec up, Hit* hit
) noexcept nogil:
    """As `sweep`, in the body's frame."""
    cdef size_t index = <size_t>body // sizeof(Body) % <size_t>CACHES
    if proxy.cached[index] != body:
        proxy.cached[index], proxy.caches[index].reach = body, 0
    return sweep(&body.shape, &proxy.caches[index], start, delta, radius, up, hit)


cdef inline double search_radius(const Proxy* proxy) noexcept nogil:
    """The ball's, for the broad phase. Each body's box has room for its own skin."""
    return max(proxy.radius, LEAST_RADIUS)
