# Forces that need no surface. Each has a slot, in which it fades in, changes, and fades out.

from libc.math cimport M_PI, isfinite, sin

from sensepipe_plugins.haptics.native cimport SP_NUMBERS, sp_effect, sp_tip

cdef enum:
    SLOTS = 64  # twice the effects that may be asked for, as others may still be fading


cdef struct Effect:
    long id
    sp_effect function
    double numbers[SP_NUMBERS]
    double fade
    double until
    double stiffness, damping  # the most that it has, for safety to reckon with


cdef struct Slot:
    Effect effect
    double level
    double share  # of its force, that the device can render stably beside the others'
    Vec lag  # what its force was before the effects changed, less what it became
    double lag_pace


cdef struct Mixer:
    Slot slots[SLOTS]
    int count


cdef struct Mix:
    Vec force
    double stiffness, damping
    bint softened


cdef Vec spring(const sp_tip* tip, const double* numbers) noexcept nogil:
    return times(minus(Vec(numbers[0], numbers[1], numbers[2]), tip.position), numbers[3])


cdef Vec push(const sp_tip* tip, const double* numbers) noexcept nogil:
    cdef Vec force = Vec(numbers[0], numbers[1], numbers[2])
    return turned(tip.orientation, force) if numbers[3] else force


cdef Vec viscosity(const sp_tip* tip, const double* numbers) noexcept nogil:
    return times(tip.velocity, -numbers[0])


cdef Vec vibration(const sp_tip* tip, const double* numbers) noexcept nogil:
    return times(Vec(numbers[0], numbers[1], numbers[2]), sin(2 * M_PI * numbers[3] * tip.time))


cdef inline double pace(double amount, double seconds) noexcept nogil:
    return amount / max(seconds, 1e-9)


cdef void assign(
    Mixer* mixer, const Effect* effects, int count, const sp_tip* tip, const Limits* limits
) noexcept nogil:
    """Take on a new list of effects. Those that are no longer in it fade out."""
    cdef int index
    cdef Slot* slot
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.lag = plus(slot.lag, force_of(slot, tip, limits))
        slot.effect.until = -INFINITY
    for index in range(count):
        slot_for(mixer, &effects[index]).effect = effects[index]
    share_out(mixer, limits)
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.lag = minus(slot.lag, force_of(slot, tip, limits))
        if not (slot.level and isfinite(length(slot.lag))):
            slot.lag = zero()
        slot.lag_pace = pace(length(slot.lag), slot.effect.fade)


cdef Slot* slot_for(Mixer* mixer, const Effect* effect) noexcept nogil:
    """Its own, or else a fresh one. With none free, that of the faintest that is fading."""
    cdef int index
    cdef Slot* slot
    cdef Slot* fresh = NULL
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        if slot.effect.id == effect.id and slot.effect.function == effect.function:
            return slot
        if slot.effect.until == -INFINITY and (fresh == NULL or slot.level < fresh.level):
            fresh = slot
    if mixer.count < SLOTS:
        fresh = &mixer.slots[mixer.count]
        mixer.count += 1
    fresh.level, fresh.lag = 0, zero()
    return fresh


cdef Mix mix(Mixer* mixer, const sp_tip* tip, double elapsed, const Limits* limits) noexcept nogil:
    cdef Slot* slot
    cdef int index, kept = 0
    cdef double change
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        change = elapsed * pace(1 if tip.time < slot.effect.until else -1, slot.effect.fade)
        slot.level = clamp(slot.level + change, 0, 1)
        slot.lag = shortened(slot.lag, elapsed * slot.lag_pace)
        if slot.level:
            mixer.slots[kept] = slot[0]
            kept += 1
    mixer.count = kept
    cdef Mix total = share_out(mixer, limits)
    total.force = times(tip.velocity, -steadying_for(total.stiffness, limits))
    for index in range(kept):
        slot = &mixer.slots[index]
        total.force = along(total.force, plus(force_of(slot, tip, limits), slot.lag), slot.level)
    return total


cdef inline Vec force_of(const Slot* slot, const sp_tip* tip, const Limits* limits) noexcept nogil:
    """Held to just past the peak before it is faded, or a huge one would not fade at all."""
    cdef Vec force = times(slot.effect.function(tip, slot.effect.numbers), slot.share)
    return at_most(force, 1.001 * limits.peak)


cdef Mix share_out(Mixer* mixer, const Limits* limits) noexcept nogil:
    """Make the effects, each and together, no stiffer or thicker than the device can render."""
    cdef Mix total = Mix(zero(), 0, 0, False)
    cdef Slot* slot
    cdef int index
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.share = min(
            share_allowed(slot.effect.stiffness, limits.stiffness),
            share_allowed(slot.effect.damping, limits.damping),
        )
        total.stiffness += slot.level * slot.share * slot.effect.stiffness
        total.damping += slot.level * slot.share * slot.effect.damping
    cdef double stiff_share = share_allowed(total.stiffness, limits.stiffness)
    total.stiffness *= stiff_share
    cdef double steadying = steadying_for(total.stiffness, limits)
    cdef double thick_share = share_allowed(total.damping, limits.damping - steadying)
    total.damping = total.damping * thick_share + steadying
    for index in range(mixer.count):
        slot = &mixer.slots[index]
        slot.share *= min(
            stiff_share if slot.effect.stiffness else 1.0,
            thick_share if slot.effect.damping else 1.0,
        )
        total.softened |= slot.share < 1
    return total


cdef inline double steadying_for(double stiffness, const Limits* limits) noexcept nogil:
    return min(stiffness * limits.delay, limits.damping)


cdef inline double share_allowed(double wanted, double most) noexcept nogil:
    return most / wanted if wanted > most else 1
