# cython: cdivision=True, boundscheck=False, wraparound=False
"""Mixes voices, on a sound device's own thread or into an array.

The mixing side takes no GIL, lock or memory. Python sends it commands, and takes its events,
through two single-producer, single-consumer queues. Python uses a voice's slot again, and frees
its samples, only after the event that says that it has ended.
"""

from libc.math cimport INFINITY, M_PI, exp, fabs, floor, fmax, fmin, fmod
from libc.stdint cimport int64_t, uint32_t, uintptr_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset
from sample_clock cimport SampleClock, on_callback, start_clock
from sensepipe_platform cimport load, monotonic, request_realtime, set_bits, store
from voice cimport (
    BLOCK, DELAY, HISTORY, PARAMETERS, PITCH, Source, Voice, has_ended, mix_voice, release_voice
)

cdef enum:
    SLOT_COUNT = 512
    COMMANDS = 16 * SLOT_COUNT
    KEPT_FREE = 3 * SLOT_COUNT  # for `play` and `release`, which must not fail
    EVENTS = 2 * SLOT_COUNT

cdef enum:
    PLAY, ADJUST, RELEASE

cdef enum:
    FREE, WAITING, SOUNDING

SLOTS, BLOCK_FRAMES = SLOT_COUNT, BLOCK

cdef double RELEASE_SECONDS = 0.02, SMOOTHING_SECONDS = 0.01
cdef double SHADOW_HERTZ = 1250  # the corner of Brown and Duda's filter, for a head of 8.75 cm
cdef double HOLD_SECONDS = 0.06, RECOVERY_SECONDS = 0.1  # the limiter's
cdef size_t user_data_offset = 0


cdef struct Command:
    int kind
    int slot
    double start
    Source source
    double parameters[PARAMETERS]


cdef struct Event:
    int slot
    bint has_begun
    double time


cdef struct Notification:  # the start of miniaudio's `ma_device_notification`
    char* device
    int kind


cdef struct State:
    double rate, limit, smoothing, shadow
    double origin  # when frame 0 leaves the output
    int64_t mixed  # frames, of which the last block is `ahead`
    int busy_slots
    char states[SLOT_COUNT]
    double starts[SLOT_COUNT]
    Voice voices[SLOT_COUNT]

    double ahead[2 * BLOCK]  # the limiter looks this far ahead
    double ahead_gain, gain, held_for
    float ready[2 * BLOCK]
    int ready_count  # how many frames at the end of `ready` are still to be given out

    Command commands[COMMANDS]
    int64_t commands_sent, commands_taken
    Event events[EVENTS]
    int64_t events_sent, events_taken

    SampleClock clock
    int64_t wants_priority
    # For Python to read at any time. Times are in microseconds.
    int64_t notifications  # a bit for each kind
    int64_t delivered, limited_blocks, underruns, calls, total_delay, worst_delay


cdef void report(State* state, int slot, bint has_begun, int64_t frame) noexcept nogil:
    cdef double time = state.origin + frame / state.rate
    state.events[state.events_sent % EVENTS] = Event(slot, has_begun, time)
    store(&state.events_sent, state.events_sent + 1)  # pairs with the load in `take_events`


cdef void end_voice(State* state, int slot) noexcept nogil:
    state.states[slot] = FREE
    state.busy_slots -= 1
    report(state, slot, False, state.mixed)


cdef void take_commands(State* state) noexcept nogil:
    cdef int64_t sent = load(&state.commands_sent), number  # pairs with the store in `publish`
    cdef Command* command
    cdef Voice* voice
    for number in range(state.commands_taken, sent):
        command = &state.commands[number % COMMANDS]
        voice = &state.voices[command.slot]
        if command.kind == PLAY:
            memset(voice, 0, sizeof(Voice))
            voice.source, voice.age = command.source, command.source.skip
            voice.end = command.source.length
            state.states[command.slot], state.starts[command.slot] = WAITING, command.start
            state.busy_slots += 1
        if command.kind != RELEASE:
            memcpy(voice.goal, command.parameters, sizeof(voice.goal))
        elif state.states[command.slot] == WAITING:
            end_voice(state, command.slot)
        else:
            release_voice(voice, <int64_t>(RELEASE_SECONDS * state.rate))
    store(&state.commands_taken, sent)  # pairs with the load in `room`


cdef inline double frames_until(const State* state, int slot) noexcept nogil:
    return floor((state.starts[slot] - state.origin) * state.rate + 0.5) - state.mixed


cdef void mix_block(State* state, double* block) noexcept nogil:
    cdef int slot, first, left = state.busy_slots
    cdef Voice* voice
    memset(block, 0, 2 * BLOCK * sizeof(double))
    for slot in range(SLOT_COUNT):
        if not left:
            break
        if state.states[slot] == FREE:
            continue
        left, voice, first = left - 1, &state.voices[slot], 0
        if state.states[slot] == WAITING:
            if frames_until(state, slot) >= BLOCK:
                continue
            first = <int>fmax(frames_until(state, slot), 0)
            memcpy(voice.lead, voice.goal, sizeof(voice.goal))
            memcpy(voice.value, voice.goal, sizeof(voice.goal))
            voice.phase = fmod(voice.age * voice.goal[PITCH], 1)
            state.states[slot] = SOUNDING
            report(state, slot, True, state.mixed + first)
        mix_voice(voice, block, first, state.smoothing, state.shadow)
        if has_ended(voice):
            end_voice(state, slot)
    state.mixed += BLOCK


cdef void limit_block(State* state, const double* block) noexcept nogil:
    """Make the block before this one `ready`, with its gain ramped to what both will bear."""
    cdef double peak = 0, bearable, gain = state.gain, seconds = BLOCK / state.rate
    cdef int n
    for n in range(2 * BLOCK):
        peak = fmax(peak, fabs(block[n]))
    bearable = state.limit / peak if peak > state.limit else 1
    # Holding the gain between a low note's peaks keeps it from being distorted.
    state.held_for = 0 if bearable < fmin(1.01 * gain, 1) else state.held_for + seconds
    if state.held_for > HOLD_SECONDS:
        gain = 1 if gain > 0.999 else gain + (1 - gain) * seconds / RECOVERY_SECONDS
    gain = fmin(gain, fmin(bearable, state.ahead_gain))
    for n in range(2 * BLOCK):
        state.ready[n] = <float>(
            state.ahead[n] * (state.gain + (gain - state.gain) * (n // 2 + 1) / <double>BLOCK)
        )
    if gain < 1:
        store(&state.limited_blocks, state.limited_blocks + 1)
    memcpy(state.ahead, block, sizeof(state.ahead))
    state.gain, state.ahead_gain, state.ready_count = gain, bearable, BLOCK


cdef void render(State* state, float* out, int64_t frames) noexcept nogil:
    cdef double block[2 * BLOCK]
    cdef int64_t count
    take_commands(state)
    while frames:
        if not state.ready_count:
            mix_block(state, block)
            limit_block(state, block)
        count = min(frames, state.ready_count)
        memcpy(out, &state.ready[2 * (BLOCK - state.ready_count)], 2 * count * sizeof(float))
        out, frames = out + 2 * count, frames - count
        state.ready_count -= count


cdef void on_data(char* device, void* out, const void* _, uint32_t frames) noexcept nogil:
    """miniaudio's `ma_device_data_proc`."""
    cdef State* state = (<State**>(device + user_data_offset))[0]
    cdef SampleClock* clock = &state.clock
    on_callback(clock, monotonic(), frames)
    if load(&state.wants_priority):
        store(&state.wants_priority, 0)
        request_realtime()
    state.origin = clock.offset + clock.buffer + BLOCK / state.rate
    render(state, <float*>out, frames)
    store(&state.underruns, clock.underruns)
    store(&state.calls, clock.calls)
    store(&state.total_delay, <int64_t>(1e6 * clock.total_delay))
    store(&state.worst_delay, <int64_t>(1e6 * clock.worst_delay))
    store(&state.delivered, state.delivered + frames)


cdef void on_notification(const Notification* notification) noexcept nogil:
    cdef State* state = (<State**>(notification.device + user_data_offset))[0]
    if state:  # which it is not while the device is being opened
        set_bits(&state.notifications, 1 << notification.kind)


def device_callbacks(size_t offset):
    global user_data_offset
    user_data_offset = offset
    return <uintptr_t>on_data, <uintptr_t>on_notification


cdef void ignore_alsa_error(
    const char* file, int line, const char* function, int code, const char* text, ...
) noexcept nogil:
    pass


ALSA_ERROR_HANDLER = <uintptr_t>ignore_alsa_error


cdef class Mixer:
    """Its times are from its frame 0 or, once a device calls it, on `platform.monotonic`.

    What it gives out lags what it has mixed by one block, and so begins with a silent one.
    """

    cdef State* state
    cdef list samples

    def __cinit__(self, double rate, double limit, double buffer=0):
        self.state = <State*>calloc(1, sizeof(State))
        if not self.state:
            raise MemoryError
        self.samples = [None] * SLOT_COUNT
        self.state.rate, self.state.limit = rate, limit
        self.state.gain = self.state.ahead_gain = 1
        self.state.smoothing = 1 - exp(-BLOCK / rate / SMOOTHING_SECONDS)
        self.state.shadow = 1 - exp(-2 * M_PI * SHADOW_HERTZ / rate)
        start_clock(&self.state.clock, rate, buffer)

    def __dealloc__(self):
        free(self.state)

    @property
    def address(self):
        return <uintptr_t>self.state

    @property
    def rate(self):
        return <int>self.state.rate

    def play(self, int slot, double start, frames, extent, parameters):
        cdef const float[:, ::1] view
        cdef Command* command = self.draft(PLAY, slot, parameters)
        skip, length, fade_in, fade_out = extent
        command.start, command.source = start, Source(NULL, 0, 0, skip, length, fade_in, fade_out)
        if frames is not None:
            view = frames
            if not (view.shape[0] and 1 <= view.shape[1] <= 2):
                raise ValueError("a sound needs frames, of one channel or two")
            command.source.frames = &view[0, 0]
            command.source.frame_count, command.source.channels = view.shape[0], view.shape[1]
        self.samples[slot] = frames
        self.publish()

    def adjust(self, int slot, parameters):
        if self.room() <= KEPT_FREE:
            return False
        self.draft(ADJUST, slot, parameters)
        self.publish()
        return True

    def release(self, int slot):
        self.draft(RELEASE, slot, None)
        self.publish()

    def take_events(self):
        cdef int64_t sent = load(&self.state.events_sent), number
        cdef Event event
        events = []
        for number in range(self.state.events_taken, sent):
            event = self.state.events[number % EVENTS]
            events.append((event.slot, event.has_begun, event.time))
            if not event.has_begun:
                self.samples[event.slot] = None
        self.state.events_taken = sent
        return events

    def render(self, float[:, ::1] out):
        if out.shape[1] != 2:
            raise ValueError("the mix has two channels")
        with nogil:
            render(self.state, &out[0, 0], out.shape[0])

    def skip_silence(self, int64_t blocks):
        cdef State* state = self.state
        cdef double quiet = blocks
        cdef int k
        take_commands(state)
        for k in range(2 * BLOCK):
            if state.ahead[k]:
                return 0
        for k in range(SLOT_COUNT):
            if state.states[k] == SOUNDING:
                return 0
            if state.states[k] == WAITING:
                quiet = fmin(quiet, fmax(floor(frames_until(state, k) / BLOCK), 0))
        if quiet:
            state.mixed += <int64_t>quiet * BLOCK
            state.gain, state.held_for = 1, INFINITY
        return <int64_t>quiet

    def raise_priority(self):
        """Have the device's thread ask for real-time priority, at its next call."""
        store(&self.state.wants_priority, 1)

    def was_notified(self, int kind):
        return bool(load(&self.state.notifications) >> kind & 1)

    def counters(self):
        cdef State* state = self.state
        return {
            "delivered": load(&state.delivered) / state.rate,
            "limited": load(&state.limited_blocks) * BLOCK / state.rate,
            "underruns": load(&state.underruns),
            "calls": load(&state.calls),
            "total_delay": load(&state.total_delay) / 1e6,
            "worst_delay": load(&state.worst_delay) / 1e6,
        }

    cdef int64_t room(self) noexcept:
        return COMMANDS - (self.state.commands_sent - load(&self.state.commands_taken))

    cdef Command* draft(self, int kind, int slot, parameters) except NULL:
        cdef Command* command = &self.state.commands[self.state.commands_sent % COMMANDS]
        cdef int k
        if not (0 <= slot < SLOT_COUNT and self.room()):
            raise IndexError("the mixer has no such slot, or no room for a command")
        command.kind, command.slot = kind, slot
        for k in range(0 if parameters is None else PARAMETERS):
            command.parameters[k] = fmax(<double>parameters[k], 0)  # which also turns NaN to 0
        for k in range(DELAY, DELAY + 2):
            command.parameters[k] = fmin(command.parameters[k], HISTORY - 2)
        return command

    cdef void publish(self) noexcept:
        store(&self.state.commands_sent, self.state.commands_sent + 1)


cdef class ClockEstimator:
    """The callback's own estimator, fed with times of the caller's choosing."""

    cdef SampleClock clock

    def __init__(self, double rate, double buffer):
        start_clock(&self.clock, rate, buffer)

    def on_callback(self, double now, int64_t frames):
        on_callback(&self.clock, now, frames)
        return self.clock.offset + self.clock.buffer

    @property
    def underruns(self):
        return self.clock.underruns
