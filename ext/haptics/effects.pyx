# cython: cdivision=True
"""Forces that need no surface. Each has a slot, in which it fades in, changes, and fades out."""

from libc.math cimport INFINITY, M_PI, isfinite, sin
from libc.stdint cimport int64_t
from libc.string cimport memcmp, memset

from sensepipe_plugins.haptics._jacobian cimport LEAST_SLOPE, Call, Numbers, evaluate
from sensepipe_plugins.haptics._passivity cimport (
    Monitor, call_monitored, forget_slopes, measure_slopes, observe, overflow_of, relax,
    track_motion, turn_down,
)
from sensepipe_plugins.haptics._safety cimport RAMP, Limits
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamp, clamped, finite_or_zero, length, minus, plus, rotated, shortened, times,
    zero,
)
from sensepipe_plugins.haptics.native cimport SP_NUMBERS, sp_tip

cdef double WITHDRAWAL = 0.15  # seconds, for a failed sender's effects to go
cdef double MOST_CURL = 6  # times the device's damping limit. No grip holds more than this steady
cdef double SUDDEN_DROP = 0.97, DROP_EASED_OVER = 0.05

MOST_EFFECTS = SLOTS // 2
NUMBERS = SP_NUMBERS
EFFECTS = {
    "spring": <size_t>&spring,
    "push": <size_t>&push,
    "viscosity": <size_t>&viscosity,
    "vibration": <size_t>&vibration,
}


cdef Vec spring(const sp_tip* tip, const double* numbers) noexcept nogil:
    return times(minus(Vec(numbers[0], numbers[1], numbers[2]), tip.position), numbers[3])


cdef Vec push(const sp_tip* tip, const double* numbers) noexcept nogil:
    cdef Vec force = Vec(numbers[0], numbers[1], numbers[2])
    return rotated(tip.orientation, force) if numbers[3] else force


cdef Vec viscosity(const sp_tip* tip, const double* numbers) noexcept nogil:
    return times(tip.velocity, -numbers[0])


cdef Vec vibration(const sp_tip* tip, const double* numbers) noexcept nogil:
    return times(Vec(numbers[0], numbers[1], numbers[2]), sin(2 * M_PI * numbers[3] * tip.time))


cdef inline double rate(double amount, double seconds) noexcept nogil:
    return amount / max(seconds, 1e-9)


cdef void assign(
    Mixer* mixer, const Effect* effects, int count, const sp_tip* tip, const Limits* limits
) noexcept nogil:
    """Take on a new list of effects. Those that are no longer in it fade out."""
    cdef int index
    cdef Slot* slot
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.lag = plus(slot.lag, preview(slot, tip, limits))
        slot.effect.until = -INFINITY
    for index in range(count):
        if effects[index].function:
            update(slot_for(mixer, &effects[index], tip.time), &effects[index], tip)
        else:
            withdraw(mixer, effects[index].sender)
    fit_to_limits(mixer, limits)
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.force = preview(slot, tip, limits)
        slot.lag = minus(slot.lag, slot.force)
        if not (slot.level and isfinite(length(slot.lag))):
            slot.lag = slot.force = zero()
        slot.lag_rate = rate(length(slot.lag), slot.effect.fade)


cdef void update(Slot* slot, const Effect* effect, const sp_tip* tip) noexcept nogil:
    cdef Monitor* monitor = &slot.monitor
    cdef bint changed = memcmp(&slot.effect.numbers, &effect.numbers, sizeof(Numbers)) != 0
    slot.effect, slot.withdrawn = effect[0], False
    slot.numbers = monitor.filtered_numbers = effect.numbers
    cdef Call call
    if changed and monitor.call.function and not monitor.has_hidden_state:
        call = Call(effect.function, tip[0], slot.numbers, zero())
        call.force = evaluate(call.function, tip, call.numbers)
        forget_slopes(monitor)
        measure_slopes(monitor, &call)


cdef void withdraw(Mixer* mixer, int64_t sender) noexcept nogil:
    """Those that it left out earlier too, as they may have a long fade to go."""
    cdef int index
    for index in range(mixer.count):
        mixer.slots[index].withdrawn |= mixer.slots[index].effect.sender == sender


cdef Slot* slot_for(Mixer* mixer, const Effect* effect, double time) noexcept nogil:
    """Its own, or else a fresh one. With none free, that of the faintest that is fading."""
    cdef int index
    cdef Slot* slot
    cdef Slot* fresh = NULL
    cdef double gain = 1
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if slot.effect.function == effect.function:
            if slot.effect.id == effect.id:
                return slot
            gain = min(gain, slot.monitor.gain)  # a new name does not make it stable
        if slot.effect.until == -INFINITY and (fresh == NULL or slot.level < fresh.level):
            fresh = slot
    if mixer.count < SLOTS:
        fresh = &mixer.slots[mixer.count]
        mixer.count += 1
    memset(fresh, 0, sizeof(Slot))
    fresh.presence = clamp((time - effect.recovered_at) / RAMP, 0, 1)
    fresh.monitor.gain = gain
    return fresh


cdef Mix mix(Mixer* mixer, const sp_tip* tip, double elapsed, const Limits* limits) noexcept nogil:
    cdef Vec forces[SLOTS]
    cdef double shares[SLOTS]
    cdef Slot* slot
    cdef int index
    fade(mixer, tip.time, elapsed)
    track_motion(&mixer.motion, tip)
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        shares[index] = slot.share
        if slot.effect.custom:
            relax(&slot.monitor, &mixer.motion)
            forces[index] = call_monitored(&slot.monitor, slot.effect.function, tip, &slot.numbers)
        else:
            forces[index] = slot.effect.function(tip, slot.numbers.values)
    cdef Mix total = fit_to_limits(mixer, limits)
    total.force = times(tip.velocity, -passive_damping(total.stiffness, limits))
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if slot.share < SUDDEN_DROP * shares[index]:
            ease_drop(slot, slot.share / shares[index])
        slot.force = rendered(slot, forces[index], limits)
        total.force = along(total.force, plus(slot.force, slot.lag), slot.level)
    if limits.delay:  # or else it is a path, which no force moves
        keep_passive(mixer, limits)
    return total


cdef void fade(Mixer* mixer, double time, double elapsed) noexcept nogil:
    """Effects go on fading out, but not in, over ticks in which the device could not be used."""
    cdef double since_mixed = max(time - mixer.motion.time, elapsed)
    cdef Slot* slot
    cdef int index, kept = 0
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if slot.withdrawn:
            slot.presence -= since_mixed / WITHDRAWAL
        elif time < slot.effect.until:
            slot.faded_in += rate(elapsed, slot.effect.fade)
            slot.presence += elapsed / RAMP
        else:
            slot.faded_in -= rate(since_mixed, slot.effect.fade)
        slot.faded_in, slot.presence = clamp(slot.faded_in, 0, 1), clamp(slot.presence, 0, 1)
        slot.level = slot.faded_in * slot.presence
        slot.lag = shortened(slot.lag, elapsed * slot.lag_rate)
        if slot.level:
            if kept < index:
                mixer.slots[kept] = slot[0]
            kept += 1
    mixer.count = kept


cdef void ease_drop(Slot* slot, double kept) noexcept nogil:
    """Its share fell at once, as when the tip meets a stiff part of a custom effect."""
    slot.lag = along(slot.lag, finite_or_zero(slot.force), 1 - kept)
    slot.lag_rate = max(slot.lag_rate, length(slot.lag) / DROP_EASED_OVER)


cdef void keep_passive(Mixer* mixer, const Limits* limits) noexcept nogil:
    """One energy tank serves all, so that many weak effects count as one strong one."""
    cdef Slot* slot
    cdef int index
    cdef double power = 0, most = 0
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if slot.effect.custom:
            observe(&slot.monitor, &mixer.motion, slot.share, slot.level, limits)
            power, most = power + slot.monitor.power, max(most, slot.monitor.power)
    cdef double overflow = overflow_of(&mixer.tank, power, &mixer.motion, limits)
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if overflow and slot.monitor.power > most / SLOTS:
            turn_down(&slot.monitor, overflow * slot.monitor.power / most, &mixer.motion)


cdef inline Vec preview(const Slot* slot, const sp_tip* tip, const Limits* limits) noexcept nogil:
    """Its force, between ticks."""
    if slot.monitor.has_hidden_state:
        return rendered(slot, slot.monitor.call.force, limits)
    return rendered(slot, evaluate(slot.effect.function, tip, slot.numbers), limits)


cdef inline Vec rendered(const Slot* slot, Vec force, const Limits* limits) noexcept nogil:
    """Held to just past the peak before it is faded, or a huge one would not fade at all."""
    return clamped(times(force, slot.share), 1.001 * limits.peak)


cdef Mix fit_to_limits(Mixer* mixer, const Limits* limits) noexcept nogil:
    """Make the effects, each and together, no stiffer or more damped than the device can render."""
    cdef Mix total = Mix(zero(), 0, 0, False, False)
    cdef Slot* slot
    cdef int index
    cdef double curl = 0
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.share = slot.monitor.gain * min(
            share_allowed(stiffness_of(slot), limits.stiffness),
            share_allowed(damping_of(slot), limits.damping),
            share_allowed(slot.monitor.curl, MOST_CURL * limits.damping),
        )
        total.stiffness += slot.level * slot.share * stiffness_of(slot)
        total.damping += slot.level * slot.share * damping_of(slot)
        curl += slot.level * slot.share * slot.monitor.curl
    cdef double stiff_share = share_allowed(total.stiffness, limits.stiffness)
    total.stiffness *= stiff_share
    cdef double least_damping = passive_damping(total.stiffness, limits)
    cdef double damping_share = share_allowed(total.damping, limits.damping - least_damping)
    cdef double curl_share = share_allowed(curl, MOST_CURL * limits.damping)
    total.damping = total.damping * damping_share + least_damping
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.share *= min(
            stiff_share if stiffness_of(slot) else 1.0,
            damping_share if damping_of(slot) else 1.0,
            curl_share if slot.monitor.curl > LEAST_SLOPE else 1.0,
        )
        total.softened |= slot.share < slot.monitor.gain
        total.turned_down |= slot.monitor.gain < 1
    return total


cdef inline double stiffness_of(const Slot* slot) noexcept nogil:
    return effective(slot.effect.stiffness, slot.monitor.stiffness)


cdef inline double damping_of(const Slot* slot) noexcept nogil:
    return effective(slot.effect.damping, slot.monitor.damping)


cdef inline double effective(double declared, double measured) noexcept nogil:
    return measured if measured > declared + LEAST_SLOPE else declared


cdef inline double passive_damping(double stiffness, const Limits* limits) noexcept nogil:
    return min(stiffness * limits.delay, limits.damping)


cdef inline double share_allowed(double wanted, double most) noexcept nogil:
    return most / wanted if wanted > most else 1
