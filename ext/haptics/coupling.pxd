# cython: cdivision=True
# What other modules may use of coupling.pyx.

from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._bodies cimport BodySet
from sensepipe_plugins.haptics._effects cimport Mix
from sensepipe_plugins.haptics._movers cimport MOST_MOVERS, Motion, Mover, point_on
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._safety cimport Limits
from sensepipe_plugins.haptics._touch cimport Touch
from sensepipe_plugins.haptics._vectors cimport Quat, Vec
from sensepipe_plugins.haptics._walls cimport Wall
from sensepipe_plugins.haptics.native cimport sp_tip


cdef struct Coupling:
    # Eight bytes to a number, as Python reads rows of them. Its `Coupling` explains each.
    int64_t body
    Vec anchor, normal, target, velocity
    double stiffness, friction
    Quat orientation  # all zero, unless it is held


cdef struct Couplings:
    double time
    Vec proxy
    int count
    Coupling items[MOST_MOVERS]


cdef struct Grip:
    Mover* mover  # NULL if nothing is held
    Vec anchor, normal  # in the rigid body's frame
    Quat turn  # of the rigid body, in the handle's frame
    Vec slack  # from the tip to the spring's end, which stays behind while the engine is late
    Vec slack_velocity
    Vec stretch, force  # as they were when the engine was last on time
    double stiffness


cdef struct Coupler:
    Mover movers[MOST_MOVERS]
    int count
    Grip grip
    bint spent  # this press of the button has picked something up already
    Vec tip, step
    double wall_stiffness
    bint engaged  # with a mover, in this tick
    bint late  # so that one is felt softer or lighter than it is
    bint slewing
    Vec force  # the last tick's


cdef void take_up(
    Coupler* coupler, Proxy* proxy, const Motion* motions, int count, double time
) noexcept nogil
cdef void enter_scene(Coupler* coupler, Proxy* proxy, const BodySet* scene) noexcept nogil
cdef void move_movers(
    Coupler* coupler, Proxy* proxy, const sp_tip* tip, double elapsed
) noexcept nogil
cdef void work_button(
    Coupler* coupler, Proxy* proxy, const sp_tip* tip, bint pressed, const Limits* limits
) noexcept nogil
cdef void let_go(Coupler* coupler, Proxy* proxy) noexcept nogil
cdef Wall coupled_wall(
    Coupler* coupler, const Proxy* proxy, Touch touch, const sp_tip* tip, Mix effects,
    const Limits* limits,
) noexcept nogil
cdef Vec slewed(Coupler* coupler, Vec force, const Limits* limits) noexcept nogil
cdef void describe_couplings(
    Coupler* coupler, const Proxy* proxy, const sp_tip* tip, Vec velocity, bint is_felt,
    Couplings* couplings,
) noexcept nogil


cdef inline Vec grip_point(const Grip* grip) noexcept nogil:
    return point_on(grip.mover, grip.anchor)
