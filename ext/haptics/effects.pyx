# cython: cdivision=True
"""Forces that need no surface. Each has a slot, in which it fades in, changes, and fades out."""

from libc.math cimport INFINITY, M_PI, isfinite, sin
from libc.stdint cimport int64_t
from libc.string cimport memcmp, memset

from sensepipe_plugins.haptics._fields cimport (
    CurlGuard, Shares, curl_force, guard_damping, spring_force, velocity_force, watch_curls,
)
from sensepipe_plugins.haptics._jacobian cimport LEAST_SLOPE, Call, Numbers, applied, evaluate
from sensepipe_plugins.haptics._passivity cimport (
    Monitor, call_monitored, forget_slopes, measure_slopes, observe, overflow_of, relax,
    track_motion, turn_down,
)
from sensepipe_plugins.haptics._safety cimport PERIOD, RAMP, Limits
from sensepipe_plugins.haptics._triggers cimport ACTIVE, WAITING, Triggers, follow_triggers
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamp, clamped, finite_or_zero, length, minus, plus, rotated, shortened, times,
    zero,
)
from sensepipe_plugins.haptics.native cimport SP_NUMBERS, sp_tip

cdef double WITHDRAWAL = 0.15  # seconds, for a failed sender's effects to go
cdef double MOST_CURL = 6  # times the device's damping limit. No grip holds more than this steady
cdef double SUDDEN_DROP = 0.97, DROP_EASED_OVER = 0.05
cdef double ROUNDING = 1e-9  # of a matrix's eigenvalue, which must not count as past a limit
cdef double STEEPEST_EASE = 30  # newtons a second

MOST_EFFECTS = SLOTS // 2
NUMBERS = SP_NUMBERS
CURL_PER_DAMPING = MOST_CURL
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
        slot.lag = plus(slot.lag, preview(mixer, slot, tip, limits))
        slot.left_out = slot.effect.until == -INFINITY
        slot.effect.until = -INFINITY
    for index in range(count):
        if effects[index].function or effects[index].is_field:
            update(slot_for(mixer, &effects[index], tip.time), &effects[index], tip)
        else:
            withdraw(mixer, effects[index].sender)
    fit_to_limits(mixer, limits)
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.force = preview(mixer, slot, tip, limits)
        slot.lag = minus(slot.lag, slot.force)
        if not (slot.level and isfinite(length(slot.lag))):
            slot.lag = zero()
            slot.force = finite_or_zero(slot.force) if slot.effect.eased else zero()
        slot.lag_rate = rate(length(slot.lag), fade_time(slot, slot.lag))


cdef inline double fade_time(const Slot* slot, Vec change) noexcept nogil:
    if slot.effect.eased:
        return max(slot.effect.fade, length(finite_or_zero(change)) / STEEPEST_EASE)
    return slot.effect.fade


cdef void update(Slot* slot, const Effect* effect, const sp_tip* tip) noexcept nogil:
    cdef Monitor* monitor = &slot.monitor
    cdef bint changed = memcmp(&slot.effect.numbers, &effect.numbers, sizeof(Numbers)) != 0
    if slot.left_out or memcmp(&slot.effect.triggers, &effect.triggers, sizeof(Triggers)):
        slot.progress.phase = WAITING
    slot.effect, slot.withdrawn, slot.left_out = effect[0], False, False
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
        if slot.left_out and (fresh == NULL or slot.level < fresh.level):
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
    fade(mixer, tip, elapsed)
    track_motion(&mixer.motion, tip)
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        shares[index] = slot.share
        if slot.effect.custom:
            relax(&slot.monitor, &mixer.motion)
            forces[index] = call_monitored(&slot.monitor, slot.effect.function, tip, &slot.numbers)
        elif slot.effect.is_field:
            forces[index] = field_force(mixer, slot, tip, Shares(1, 1, 1))
        else:
            forces[index] = slot.effect.function(tip, slot.numbers.values)
    cdef Mix total = fit_to_limits(mixer, limits)
    cdef double lead = passive_damping(total.stiffness, limits) / max(total.stiffness, LEAST_SLOPE)
    total.force = times(tip.velocity, -lead * (total.stiffness - total.field_stiffness))
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if slot.share < SUDDEN_DROP * shares[index]:
            ease_drop(slot, slot.share / shares[index])
        if slot.effect.is_field:
            slot.force = preview(mixer, slot, tip, limits)
        else:
            slot.force = rendered(slot, forces[index], limits)
        if slot.level:
            total.force = along(total.force, plus(slot.force, slot.lag), slot.level)
            total.withheld = along(total.withheld, minus(forces[index], slot.force), slot.level)
            total.clipped |= length(slot.force) > limits.peak
    if limits.delay:  # or else it is a path, which no force moves
        keep_passive(mixer, limits)
        damp_fields(mixer, &total, lead, limits)
    return total


cdef void damp_fields(Mixer* mixer, Mix* total, double lead, const Limits* limits) noexcept nogil:
    """A late spring needs damping only along the ways that it is stiff, and a curl only in debt."""
    cdef CurlGuard* guard = &mixer.guard
    cdef double damping = guard_damping(guard, total.field_curl, limits.damping - total.damping)
    cdef Vec velocity = mixer.velocity, force = times(velocity, -damping), curl = zero(), drag
    cdef const Slot* slot
    cdef int index
    total.force, total.damping = plus(total.force, force), total.damping + damping
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if slot.effect.is_field:
            drag = times(applied(slot.effect.field.stiffness, velocity), slot.shares.stiffness)
            total.force = along(total.force, drag, -lead * slot.level)
            curl = along(curl, curl_force(&slot.effect.field, velocity, slot.shares), slot.level)
            drag = velocity_force(&slot.effect.field, velocity, slot.shares)
            force = along(force, drag, slot.level)
    if not total.field_curl:
        force, guard.debt = zero(), 0
    watch_curls(guard, force, curl, &mixer.motion, limits)


cdef void fade(Mixer* mixer, const sp_tip* tip, double elapsed) noexcept nogil:
    """Effects go on fading out, but not in, over ticks in which the device could not be used."""
    cdef double since_mixed = max(tip.time - mixer.motion.time, elapsed), seconds
    cdef bint wanted
    cdef Slot* slot
    cdef int index, kept = 0
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        wanted = tip.time < slot.effect.until and not slot.withdrawn
        seconds = fade_time(slot, plus(slot.force, slot.lag))
        follow_triggers(&slot.progress, &slot.effect.triggers, tip)
        if slot.withdrawn:
            slot.presence -= since_mixed / WITHDRAWAL
        elif wanted and slot.progress.phase == ACTIVE:
            slot.faded_in += rate(min(elapsed, PERIOD) if slot.effect.eased else elapsed, seconds)
        else:
            slot.faded_in -= rate(since_mixed, seconds)
        if wanted:
            slot.presence += elapsed / RAMP
        slot.faded_in, slot.presence = clamp(slot.faded_in, 0, 1), clamp(slot.presence, 0, 1)
        slot.level = slot.faded_in * slot.presence
        slot.lag = shortened(slot.lag, elapsed * slot.lag_rate)
        if slot.level or wanted:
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


cdef inline Vec field_force(
    const Mixer* mixer, const Slot* slot, const sp_tip* tip, Shares shares
) noexcept nogil:
    cdef Vec elastic = spring_force(&slot.effect.field, tip.position, shares)
    return plus(elastic, velocity_force(&slot.effect.field, mixer.velocity, shares))


cdef inline Vec preview(
    const Mixer* mixer, const Slot* slot, const sp_tip* tip, const Limits* limits
) noexcept nogil:
    """Its force, with no change to any state that it has."""
    if slot.effect.is_field:
        return rendered(slot, field_force(mixer, slot, tip, slot.shares), limits)
    if slot.monitor.has_hidden_state:
        return rendered(slot, slot.monitor.call.force, limits)
    return rendered(slot, evaluate(slot.effect.function, tip, slot.numbers), limits)


cdef inline Vec rendered(const Slot* slot, Vec force, const Limits* limits) noexcept nogil:
    """Held to just past the peak before it is faded, or a huge one would not fade at all."""
    return clamped(times(force, slot.share), 1.001 * limits.peak)


cdef Mix fit_to_limits(Mixer* mixer, const Limits* limits) noexcept nogil:
    """Make the effects, each and together, no stiffer or more damped than the device can render."""
    cdef Mix total
    cdef Slot* slot
    cdef Shares* own
    cdef int index
    cdef double curl = 0
    memset(&total, 0, sizeof(Mix))
    for index in range(mixer.count):
        slot, own = &mixer.slots[index], &mixer.slots[index].shares
        own.stiffness = share_allowed(stiffness_of(slot), limits.stiffness)
        own.damping = share_allowed(damping_of(slot), limits.damping)
        own.curl = share_allowed(curl_of(slot), MOST_CURL * limits.damping)
        slot.share = 1
        if not slot.effect.is_field:  # its parts cannot be told apart
            slot.share = slot.monitor.gain * min(own.stiffness, own.damping, own.curl)
            own[0] = Shares(slot.share, slot.share, slot.share)
        total.stiffness += slot.level * own.stiffness * stiffness_of(slot)
        total.damping += slot.level * own.damping * damping_of(slot)
        curl += slot.level * own.curl * curl_of(slot)
    cdef Shares common
    common.stiffness = share_allowed(total.stiffness, limits.stiffness)
    total.stiffness *= common.stiffness
    cdef double least_damping = passive_damping(total.stiffness, limits)
    common.damping = share_allowed(total.damping, limits.damping - least_damping)
    common.curl = share_allowed(curl, MOST_CURL * limits.damping)
    total.damping = total.damping * common.damping + least_damping
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        own = &slot.shares
        if slot.effect.is_field:
            own.stiffness *= common.stiffness if stiffness_of(slot) else 1.0
            own.damping *= common.damping if damping_of(slot) else 1.0
            own.curl *= common.curl if curl_of(slot) else 1.0
            total.softened |= slot.level > 0 and min(own.stiffness, own.damping, own.curl) < 1
            total.field_stiffness += slot.level * own.stiffness * stiffness_of(slot)
            total.field_curl += slot.level * own.curl * curl_of(slot)
            own.curl *= 1 - mixer.guard.cut
            continue
        slot.share *= min(
            common.stiffness if stiffness_of(slot) else 1.0,
            common.damping if damping_of(slot) else 1.0,
            common.curl if curl_of(slot) > LEAST_SLOPE else 1.0,
        )
        total.softened |= slot.level > 0 and slot.share < slot.monitor.gain
        total.turned_down |= slot.level > 0 and slot.monitor.gain < 1
    total.turned_down |= total.field_curl > 0 and mixer.guard.cut > 0
    return total


cdef inline double curl_of(const Slot* slot) noexcept nogil:
    return length(slot.effect.field.curl) if slot.effect.is_field else slot.monitor.curl


cdef inline double stiffness_of(const Slot* slot) noexcept nogil:
    return effective(slot.effect.stiffness, slot.monitor.stiffness)


cdef inline double damping_of(const Slot* slot) noexcept nogil:
    return effective(slot.effect.damping, slot.monitor.damping)


cdef inline double effective(double declared, double measured) noexcept nogil:
    return measured if measured > declared + LEAST_SLOPE else declared


cdef inline double passive_damping(double stiffness, const Limits* limits) noexcept nogil:
    return min(stiffness * limits.delay, limits.damping)


cdef inline double share_allowed(double wanted, double most) noexcept nogil:
    return most / wanted if wanted > most * (1 + ROUNDING) else 1
