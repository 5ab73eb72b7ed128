# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The haptic loop: its thread, and what Python may do to it."""

import os

import numpy as np

from libc.math cimport floor, round
from posix.signal cimport SIG_BLOCK, sigfillset, sigset_t
from posix.time cimport CLOCK_MONOTONIC, TIMER_ABSTIME, clock_gettime, clock_nanosleep, timespec

include "vectors.pxi"
include "tree.pxi"
include "sweep.pxi"
include "inside.pxi"
include "proxy.pxi"
include "changes.pxi"
include "safety.pxi"
include "slopes.pxi"
include "passivity.pxi"
include "effects.pxi"
include "walls.pxi"
include "mail.pxi"
include "tick.pxi"

cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long pthread_t
    enum: SCHED_FIFO, SCHED_RR

    struct sched_param:
        int sched_priority

    int pthread_create(pthread_t*, void*, void* (*)(void*) noexcept nogil, void*)
    int pthread_join(pthread_t, void**)
    int pthread_sigmask(int, sigset_t*, sigset_t*)
    int sched_getscheduler(int)
    int sched_setscheduler(int, int, sched_param*)

cdef extern from "<sys/prctl.h>" nogil:
    enum: PR_SET_TIMERSLACK
    int prctl(int, unsigned long)

cdef extern from * nogil:
    """
    #include <stdint.h>
    #include <sys/resource.h>
    #include <sys/syscall.h>
    #include <unistd.h>

    /* From Linux 6.12, an ordinary thread that asks for short turns is woken ahead of others. */
    static void ask_for_short_turns(void) {
        struct {
            uint32_t size, policy;
            uint64_t flags;
            int32_t nice;
            uint32_t priority;
            uint64_t runtime, deadline, period;
        } wish = {.size = sizeof wish, .nice = getpriority(PRIO_PROCESS, 0), .runtime = 100000};
        syscall(SYS_sched_setattr, 0, &wish, 0);
    }
    """
    void ask_for_short_turns()

cdef enum:
    PRIORITY = 40  # below the 50 of the kernel's interrupt threads, which serve the device

MOST_EFFECTS = SLOTS // 2
NUMBERS = SP_NUMBERS
COOLING_TIME = COOLING
STALL_TIME = STALL
EFFECTS = {
    "spring": <size_t>&spring,
    "push": <size_t>&push,
    "viscosity": <size_t>&viscosity,
    "vibration": <size_t>&vibration,
}


cdef struct Pacer:
    Loop loop
    double epoch
    int realtime
    long calls  # by a thread that the device's library owns


cdef inline double monotonic() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec + now.tv_nsec * 1e-9


cdef void sleep_until(double deadline) noexcept nogil:
    cdef timespec until
    until.tv_sec = <long>deadline
    until.tv_nsec = <long>((deadline - until.tv_sec) * 1e9)
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL)


cdef void* keep_time(void* address) noexcept nogil:
    """Tick on whole milliseconds of the run's clock. It sleeps after every tick, however late."""
    cdef Pacer* pacer = <Pacer*>address
    cdef sigset_t signals
    sigfillset(&signals)
    pthread_sigmask(SIG_BLOCK, &signals, NULL)
    prctl(PR_SET_TIMERSLACK, 1)
    cdef sched_param priority = sched_param(PRIORITY)
    store(&pacer.realtime, sched_setscheduler(0, SCHED_FIFO, &priority) == 0)
    if not pacer.realtime:
        ask_for_short_turns()
    cdef long due, last = <long>floor((monotonic() - pacer.epoch) / PERIOD)
    cdef double time
    while not load(&pacer.loop.stopping):
        due = max(<long>floor((monotonic() - pacer.epoch) / PERIOD), last) + 1
        sleep_until(pacer.epoch + due * PERIOD)
        time = monotonic() - pacer.epoch
        tick(&pacer.loop, time, max(time - due * PERIOD, 0.0), due - last - 1)
        last = due
    tick(&pacer.loop, monotonic() - pacer.epoch, 0, 0)  # which, now, writes no force
    return NULL


cdef void tick_when_called(void* address) noexcept nogil:
    """On a thread that the device's library owns. Its deadlines are unknown, but not its rate."""
    cdef Pacer* pacer = <Pacer*>address
    cdef double time = monotonic() - pacer.epoch, late = 0
    if pacer.calls:
        late = max(time - pacer.loop.tip.time - PERIOD, 0.0)
    else:
        store(&pacer.realtime, sched_getscheduler(0) in (SCHED_FIFO, SCHED_RR))
    tick(&pacer.loop, time, late, <long>floor(late / PERIOD))
    store(&pacer.calls, pacer.calls + 1)


cdef class Servo:
    """`stop` must be called after `start`, and before the device is closed."""

    cdef Pacer pacer
    cdef Loop* loop
    cdef Sender bodies, effects
    cdef pthread_t thread
    cdef bint started

    def __init__(self, device, placement, double radius, bint shading, size_t stop_flag):
        cdef Loop* loop = &self.pacer.loop
        self.loop = loop
        loop.device = (<sp_device*><size_t>device.table)[0]
        loop.guard.limits = Limits(
            device.peak,
            min(device.continuous, device.peak),
            device.stiffness,
            device.damping,
            device.delay,
            device.can_freeze,
        )
        loop.origin, loop.turn = vec_from(placement.position), quat_from(placement.orientation)
        loop.proxy.radius, loop.proxy.shading = radius, shading
        loop.orphaned = <int*>stop_flag
        self.bodies, self.effects = Sender(<size_t>&loop.bodies), Sender(<size_t>&loop.effects)

    @property
    def realtime(self):
        return load(&self.pacer.realtime) != 0

    @property
    def heat(self):
        """From 0 to 1, which is as hot as the continuous force makes the motors."""
        return self.loop.guard.heat

    @heat.setter
    def heat(self, double heat):
        """Only before the first tick."""
        self.loop.guard.heat = heat

    def set_solids(self, list solids):
        cdef Wrapping wrapping = Wrapping(solids, sizeof(Body))
        cdef Body* body = <Body*>wrapping.parcel.items
        for solid in solids:
            body.id, body.mesh = solid.id, <Mesh*><size_t>solid.tree.address
            body.position, body.orientation = vec_from(solid.position), quat_from(solid.orientation)
            body.material = Material(solid.stiffness, solid.friction, solid.damping)
            body += 1
        self.bodies.post(wrapping)

    def set_effects(self, list entries, list failed_senders):
        if len(entries) > MOST_EFFECTS:
            raise ValueError(f"there is room for {MOST_EFFECTS} effects")
        cdef Wrapping wrapping = Wrapping(entries + failed_senders, sizeof(Effect))
        cdef Effect* effect = <Effect*>wrapping.parcel.items
        for entry in entries:
            effect.id, effect.sender = entry.id, entry.sender
            effect.function, effect.custom = <sp_effect><size_t>entry.function, entry.custom
            effect.fade, effect.until = entry.fade, entry.until
            effect.recovered_at = entry.recovered_at
            effect.stiffness, effect.damping = entry.stiffness, entry.damping
            for index, number in enumerate(entry.numbers[:NUMBERS]):
                effect.numbers.values[index] = number
            effect += 1
        for sender in failed_senders:
            effect.sender, effect.function = sender, NULL
            effect += 1
        self.effects.post(wrapping)

    def feed(self, double now):
        """Show that Python is alive."""
        store(&self.loop.fed_at, <long>round(now * 1e6))

    def tick(self, double now):
        """Take one tick, in virtual time."""
        tick(self.loop, now, 0, 0)

    def start(self, double now):
        """Tick in real time, on a clock that stands at `now`."""
        cdef int error = 0
        self.pacer.epoch = monotonic() - now
        if self.loop.device.start:
            with nogil:
                self.loop.device.start(self.loop.device.self, tick_when_called, &self.pacer)
        else:
            error = pthread_create(&self.thread, NULL, keep_time, &self.pacer)
        if error:
            raise OSError(error, os.strerror(error))
        self.started = True

    def stop(self):
        """The device's last force is zero, unless its own thread has stopped calling."""
        if not self.started:
            return
        self.started = False
        store(&self.loop.stopping, True)
        cdef long calls = load(&self.pacer.calls)
        cdef double patience = monotonic() + 0.5
        with nogil:
            if self.loop.device.start:
                # The first tick to end may have begun too soon to see the flag.
                while load(&self.pacer.calls) < calls + 3 and monotonic() < patience:
                    sleep_until(monotonic() + PERIOD)
                self.loop.device.stop(self.loop.device.self)
            else:
                pthread_join(self.thread, NULL)

    def drain(self):
        """A row for each tick since last time, laid out as a `Sample`."""
        cdef long index, first = self.loop.drained, count = load(&self.loop.written) - first
        rows = np.empty((count, sizeof(Sample) // sizeof(double)))
        cdef double[:, ::1] view = rows
        for index in range(count):
            (<Sample*>&view[index, 0])[0] = self.loop.samples[(first + index) % SAMPLES]
        store(&self.loop.drained, first + count)
        return rows
