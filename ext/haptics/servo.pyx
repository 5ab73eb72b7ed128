# cython: cdivision=True
"""The haptic loop: its thread, and what Python may do to it."""

import numpy as np

from sensepipe import DeviceError

from libc.math cimport floor, round
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from sensepipe_platform cimport (
    Thread, exchange, is_realtime, load, monotonic, request_realtime, sleep_until, store,
    thread_join, thread_start,
)
from sensepipe_plugins.haptics._coupling cimport Coupling, Couplings
from sensepipe_plugins.haptics._effects cimport SLOTS, Effect
from sensepipe_plugins.haptics._fields cimport Field
from sensepipe_plugins.haptics._handoff cimport Publisher
from sensepipe_plugins.haptics._memory cimport allocate
from sensepipe_plugins.haptics._movers cimport MOST_MOVERS, Motion
from sensepipe_plugins.haptics._safety cimport PERIOD, Limits
from sensepipe_plugins.haptics._tick cimport FRESH, SAMPLES, Bits, Loop, Sample, tick
from sensepipe_plugins.haptics._triggers cimport Triggers
from sensepipe_plugins.haptics._vectors cimport quat_from, vec_from
from sensepipe_plugins.haptics.native cimport (
    SP_DEVICE_VERSION, sp_device, sp_device_table, sp_effect,
)

cdef double STOP_TIMEOUT = 0.5


cdef struct Timer:
    Loop loop
    double epoch
    int64_t realtime
    int64_t calls  # by a thread that the device's library owns


cdef void run_timer(void* address) noexcept nogil:
    """Tick on whole milliseconds of the run's clock. It sleeps after every tick, however late."""
    cdef Timer* timer = <Timer*>address
    store(&timer.realtime, request_realtime())
    cdef int64_t due, last = <int64_t>floor((monotonic() - timer.epoch) / PERIOD)
    cdef double time
    while not load(&timer.loop.stopping):
        due = max(<int64_t>floor((monotonic() - timer.epoch) / PERIOD), last) + 1
        sleep_until(timer.epoch + due * PERIOD)
        time = monotonic() - timer.epoch
        tick(&timer.loop, time, max(time - due * PERIOD, 0.0), due - last - 1)
        last = due
    tick(&timer.loop, monotonic() - timer.epoch, 0, 0)  # which, now, writes no force


cdef void tick_when_called(void* address) noexcept nogil:
    """On a thread that the device's library owns. Its deadlines are unknown, but not its rate."""
    cdef Timer* timer = <Timer*>address
    cdef double time = monotonic() - timer.epoch, late = 0
    if timer.calls:
        late = max(time - timer.loop.tip.time - PERIOD, 0.0)
    else:
        store(&timer.realtime, is_realtime())
    tick(&timer.loop, time, late, <int64_t>floor(late / PERIOD))
    store(&timer.calls, timer.calls + 1)


cdef sp_device_table read_table(size_t address) except *:
    """Read no more than the driver has written. A bare `sp_device` is version 1."""
    cdef uint64_t first = (<const uint64_t*>address)[0]
    cdef sp_device_table table
    memset(&table, 0, sizeof(table))
    if first == SP_DEVICE_VERSION:
        table = (<const sp_device_table*>address)[0]
    elif first >> 16 == SP_DEVICE_VERSION >> 16:
        raise DeviceError(
            f"its driver's table is of version {first & 0xFFFF}, and this sensepipe reads up to "
            f"{SP_DEVICE_VERSION & 0xFFFF}. Build the driver with this one's sensepipe_haptics.h."
        )
    else:
        table.device = (<const sp_device*>address)[0]
    if not (table.device.read and table.device.write):
        raise DeviceError("its driver's table lacks read or write.")
    if table.device.start and not table.device.stop:
        raise DeviceError("its driver's table has start but no stop, or its version was not set.")
    return table


cdef fill(void* doubles, size_t size, numbers):
    for index, number in enumerate(numbers[:size // sizeof(double)]):
        (<double*>doubles)[index] = number


cdef class Servo:
    """`stop` must be called after `start`, and before the device is closed."""

    cdef Timer timer
    cdef Loop* loop
    cdef Publisher bodies, effects, motions
    cdef Thread thread
    cdef bint started
    cdef int64_t own_couplings

    def __init__(self, device, placement, double radius, bint shading, size_t stop_flag):
        cdef Loop* loop = &self.timer.loop
        self.loop = loop
        loop.table = read_table(device.table)
        loop.limiter.limits = Limits(
            device.peak,
            min(device.continuous, device.peak),
            device.stiffness,
            device.damping,
            device.delay,
            device.can_freeze,
        )
        loop.origin, loop.rotation = vec_from(placement.position), quat_from(placement.orientation)
        loop.proxy.radius, loop.proxy.shading = radius, shading
        loop.orphaned = <int64_t*>stop_flag
        loop.own_couplings, loop.spare_couplings, self.own_couplings = 0, 1, 2
        self.bodies = Publisher(<size_t>&loop.bodies)
        self.effects = Publisher(<size_t>&loop.effects)
        self.motions = Publisher(<size_t>&loop.motions)

    @property
    def realtime(self):
        return load(&self.timer.realtime) != 0

    @property
    def heat(self):
        """From 0 to 1, which is as hot as the continuous force makes the motors."""
        return Bits(word=load(&self.loop.heat)).number

    @heat.setter
    def heat(self, double heat):
        """Only before the first tick."""
        self.loop.limiter.heat, self.loop.heat = heat, Bits(number=heat).word

    def set_colliders(self, colliders):
        """The root `ColliderSet`, which has a row for each source."""
        self.bodies.publish(<void*><size_t>colliders.address, 1, [colliders])

    def set_effects(self, list entries, list failed_senders):
        if len(entries) > SLOTS // 2:
            raise ValueError(f"there is room for {SLOTS // 2} effects")
        cdef int count = len(entries) + len(failed_senders)
        owner = []
        cdef Effect* effects = <Effect*>allocate(owner, count * sizeof(Effect))
        cdef Effect* effect = effects
        for entry in entries:
            effect.id, effect.sender = entry.id, entry.sender
            effect.function, effect.custom = <sp_effect><size_t>entry.function, entry.custom
            effect.fade, effect.until = entry.fade, entry.until
            effect.recovered_at = entry.recovered_at
            effect.stiffness, effect.damping = entry.stiffness, entry.damping
            effect.is_field, effect.eased = not entry.function, entry.eased
            fill(&effect.triggers, sizeof(Triggers), entry.triggers)
            if effect.is_field:
                fill(&effect.field, sizeof(Field), entry.numbers)
            else:
                fill(&effect.numbers, sizeof(effect.numbers), entry.numbers)
            effect += 1
        for sender in failed_senders:
            effect.sender, effect.function = sender, NULL
            effect += 1
        self.effects.publish(effects, count, owner)

    def set_motions(self, list entries):
        """Each is a solid's source, row and id, its body's number, and the rest of a `Motion`."""
        cdef int index, count = min(len(entries), <int>MOST_MOVERS)
        owner = []
        cdef Motion* motions = <Motion*>allocate(owner, count * sizeof(Motion))
        cdef Motion* motion
        for index in range(count):
            motion = &motions[index]
            motion.source, motion.row, motion.id, motion.body, numbers = entries[index]
            fill(&motion.state, sizeof(motion.state), numbers)
        self.motions.publish(motions, count, owner)

    def couplings(self):
        """The last tick's time and proxy, and a row for each of its `Coupling`s."""
        if load(&self.loop.spare_couplings) & FRESH:
            self.own_couplings = exchange(&self.loop.spare_couplings, self.own_couplings) & ~FRESH
        cdef const Couplings* last = &self.loop.couplings[self.own_couplings]
        rows = np.empty((last.count, sizeof(Coupling) // sizeof(double)))
        memcpy(<void*><size_t>rows.ctypes.data, last.items, rows.nbytes)
        return last.time, np.array([last.proxy.x, last.proxy.y, last.proxy.z]), rows

    def feed(self, double now):
        """Feed the watchdog, to show that Python is alive."""
        store(&self.loop.fed_at, <int64_t>round(now * 1e6))

    def tick(self, double now):
        """Take one tick, in virtual time."""
        tick(self.loop, now, 0, 0)

    def start(self, double now):
        """Tick in real time, on a clock that stands at `now`."""
        cdef const sp_device* device = &self.loop.table.device
        self.timer.epoch = monotonic() - now
        if device.start:
            with nogil:
                device.start(device.self, tick_when_called, &self.timer)
        else:
            thread_start(&self.thread, run_timer, &self.timer)
        self.started = True

    def stop(self):
        """The device's last force is zero, unless its own thread has stopped calling."""
        if not self.started:
            return
        self.started = False
        store(&self.loop.stopping, True)
        cdef const sp_device* device = &self.loop.table.device
        cdef int64_t calls = load(&self.timer.calls)
        cdef double deadline = monotonic() + STOP_TIMEOUT
        with nogil:
            if device.start:
                # The first tick to end may have begun too soon to see the flag.
                while load(&self.timer.calls) < calls + 3 and monotonic() < deadline:
                    sleep_until(monotonic() + PERIOD)
                device.stop(device.self)
            else:
                thread_join(&self.thread)

    def drain(self):
        """A row for each tick since last time, laid out as a `Sample`."""
        cdef int64_t index, first = self.loop.drained, count = load(&self.loop.written) - first
        rows = np.empty((count, sizeof(Sample) // sizeof(double)))
        cdef Sample* samples = <Sample*><size_t>rows.ctypes.data
        for index in range(count):
            samples[index] = self.loop.samples[(first + index) % SAMPLES]
        store(&self.loop.drained, first + count)
        return rows
