# cython: cdivision=True
"""The part of the OpenHaptics driver that runs on that library's servo thread."""

from libc.math cimport copysign, sqrt
from libc.stdint cimport int64_t

from sensepipe_platform cimport exchange, load, store
from sensepipe_plugins.haptics._vectors cimport (
    Quat, Vec, length, minus, plus, quat_dot, shortened, times, zero,
)
from sensepipe_plugins.haptics.native cimport (
    SP_DEVICE_VERSION, SP_NO_FORCE, SP_NO_READING, SP_READY, sp_device, sp_device_table, sp_reading,
    sp_status, sp_tick,
)

cdef enum:
    HD_CURRENT_BUTTONS = 0x2000
    HD_CURRENT_POSITION = 0x2050
    HD_CURRENT_TRANSFORM = 0x2052
    HD_CURRENT_FORCE = 0x2700
    HD_FORCE_OUTPUT = 0x4000
    HD_CALIBRATION_OK = 0x5000
    HD_CALIBRATION_NEEDS_UPDATE = 0x5001
    HD_CALIBRATION_ENCODER_RESET = 1
    HD_CALIBRATION_AUTO = 2
    HD_WARM_MOTORS = 0x200
    HD_FORCE_ERROR = 0x204
    HD_COMM_ERROR = 0x302
    HD_COMM_CONFIG_ERROR = 0x303
    HD_TIMER_ERROR = 0x304
    HD_INVALID_PRIORITY = 0x500
    HD_SCHEDULER_FULL = 0x501
    HD_MAX_SCHEDULER_PRIORITY = 65535
    MOST_ERRORS = 64
    MOST_DEVICES = 16
    MOST_PASSING_ERRORS = 20  # in a second. More than that is no late tick
    CALIBRATE_EVERY = 50  # ticks
    JUMP_WITHIN = 3  # ticks of an update

cdef double PERIOD = 0.001
cdef double COOL_FOR = 10, RECOVER_FOR = 1
cdef double LEAST_JUMP = 0.00015, LONGEST_GLIDE = 0.002, GLIDE_SPEED = 0.01


cdef struct Error:
    unsigned int code
    int internal_code
    unsigned int device


ctypedef unsigned int (*Callback)(void*) noexcept nogil


cdef struct Library:
    # In the order of FUNCTIONS.
    void (*begin_frame)(unsigned int) noexcept nogil
    void (*end_frame)(unsigned int) noexcept nogil
    void (*get_doubles)(unsigned int, double*) noexcept nogil
    void (*get_integers)(unsigned int, int*) noexcept nogil
    void (*set_doubles)(unsigned int, const double*) noexcept nogil
    void (*enable)(unsigned int) noexcept nogil
    Error (*get_error)() noexcept nogil
    unsigned int (*check_calibration)() noexcept nogil
    void (*update_calibration)(unsigned int) noexcept nogil
    unsigned long (*schedule)(Callback, void*, unsigned short) noexcept nogil
    void (*unschedule)(unsigned long) noexcept nogil
    void (*start_scheduler)() noexcept nogil
    void (*stop_scheduler)() noexcept nogil


FUNCTIONS = (
    "hdBeginFrame", "hdEndFrame", "hdGetDoublev", "hdGetIntegerv", "hdSetDoublev", "hdEnable",
    "hdGetError", "hdCheckCalibration", "hdUpdateCalibration", "hdScheduleAsynchronous",
    "hdUnschedule", "hdStartScheduler", "hdStopScheduler",
)


cdef struct State:
    Library hd
    unsigned int handle, style
    unsigned long scheduled  # an HDSchedulerHandle, which the library declares so
    sp_tick tick
    void* loop
    int64_t ticks
    double time, rest_until
    bint needs_enabling
    int passing_errors
    double passing_since
    int64_t updated_at  # the tick of the last calibration
    Vec position, step
    Vec offset  # what is left of the jumps that calibration made
    # For Python to read.
    int64_t uncalibrated
    int64_t passing  # the code of the last error that it went on from
    int64_t resting  # of the one that the motors are resting from
    int64_t lost  # of one that there is no going on from


cdef struct ErrorSlot:
    int64_t taken, handle
    int64_t error  # one of this device's, that came to light while another was being served


# One scheduler, and one stack of errors, serve all of a program's devices.
cdef ErrorSlot slots[MOST_DEVICES]
cdef int scheduled_devices = 0


cdef ErrorSlot* slot_of(unsigned int handle) noexcept nogil:
    cdef int index
    for index in range(MOST_DEVICES):
        if load(&slots[index].taken) and slots[index].handle == handle:
            return &slots[index]
    return NULL


cpdef bint forward_error(unsigned int code, unsigned int handle) noexcept nogil:
    """Leave an error for the next tick of the device that had it. False if that is not running."""
    cdef ErrorSlot* slot = slot_of(handle)
    if slot and not is_fatal(load(&slot.error)):
        store(&slot.error, code)
    return slot != NULL


cdef inline bint is_fatal(unsigned int code) noexcept nogil:
    return code in (
        HD_COMM_ERROR, HD_COMM_CONFIG_ERROR, HD_TIMER_ERROR, HD_INVALID_PRIORITY, HD_SCHEDULER_FULL
    )


cdef void note_errors(State* state) noexcept nogil:
    cdef Error error
    cdef int _round
    for _round in range(MOST_ERRORS):
        error = state.hd.get_error()
        if not error.code:
            break
        if error.device == state.handle or not forward_error(error.code, error.device):
            note_error(state, error.code)
    cdef ErrorSlot* slot = slot_of(state.handle)
    if slot and load(&slot.error):
        note_error(state, exchange(&slot.error, 0))


cdef void note_error(State* state, unsigned int code) noexcept nogil:
    if is_fatal(code):
        store(&state.lost, state.lost or code)
        return
    state.needs_enabling = True  # the library turns the force off, on an error
    if not HD_WARM_MOTORS <= code <= HD_FORCE_ERROR:
        if state.time > state.passing_since + 1:
            state.passing_errors, state.passing_since = 0, state.time
        state.passing_errors += 1
        if state.passing_errors <= MOST_PASSING_ERRORS and not state.resting:
            store(&state.passing, code)
            return
    state.rest_until = max(
        state.rest_until, state.time + (COOL_FOR if code == HD_WARM_MOTORS else RECOVER_FOR)
    )
    if state.resting != HD_WARM_MOTORS:
        store(&state.resting, code)


cdef void calibrate(State* state, int buttons) noexcept nogil:
    cdef unsigned int status = state.hd.check_calibration()
    if state.style == HD_CALIBRATION_ENCODER_RESET:
        # This takes wherever the arm is for its rest position, so the user must say when.
        if status != HD_CALIBRATION_OK and buttons:
            state.hd.update_calibration(state.style)
    elif status == HD_CALIBRATION_NEEDS_UPDATE:
        state.hd.update_calibration(state.style)
        state.updated_at = state.ticks
        # One that calibrates itself goes on asking for as long as it is moved.
        if state.style == HD_CALIBRATION_AUTO:
            status = HD_CALIBRATION_OK
        else:
            status = state.hd.check_calibration()
    store(&state.uncalibrated, status != HD_CALIBRATION_OK)


cdef bint follow_jump(State* state, Vec position, double elapsed) noexcept nogil:
    """Turn a small jump after a calibration into a glide. False for one too long for that."""
    cdef Vec step = minus(position, state.position) if state.ticks else zero()
    cdef Vec jump = minus(step, state.step)
    cdef double lateness = max(elapsed / PERIOD - 1, 0.0)
    state.position, state.offset = position, shortened(state.offset, GLIDE_SPEED * PERIOD)
    if not (
        state.ticks - state.updated_at <= JUMP_WITHIN
        and length(jump) > LEAST_JUMP + length(state.step) * lateness
    ):
        state.step = step
        return True
    state.offset = minus(state.offset, jump)
    if length(state.offset) <= LONGEST_GLIDE:
        return True
    state.offset = zero()
    return False


cdef Quat rotation_in(const double* m) noexcept nogil:
    """Of a column-major transform. Each row below is the answer, scaled by one of its parts."""
    cdef Quat rows[4]
    rows[0] = Quat(1 + m[0] - m[5] - m[10], m[1] + m[4], m[2] + m[8], m[6] - m[9])
    rows[1] = Quat(m[1] + m[4], 1 - m[0] + m[5] - m[10], m[6] + m[9], m[8] - m[2])
    rows[2] = Quat(m[2] + m[8], m[6] + m[9], 1 - m[0] - m[5] + m[10], m[1] - m[4])
    rows[3] = Quat(m[6] - m[9], m[8] - m[2], m[1] - m[4], 1 + m[0] + m[5] + m[10])
    cdef Quat best = rows[3]
    cdef int index
    for index in range(3):
        if quat_dot(rows[index], rows[index]) > quat_dot(best, best):
            best = rows[index]
    cdef double size = copysign(sqrt(quat_dot(best, best)), best.w)
    return Quat(best.x / size, best.y / size, best.z / size, best.w / size)


cdef sp_status read(void* address, double time, sp_reading* reading) noexcept nogil:
    cdef State* state = <State*>address
    cdef Vec millimetres = zero()
    cdef double[16] transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    cdef double elapsed = time - state.time
    state.time, reading.buttons = time, 0
    state.hd.begin_frame(state.handle)  # which also makes it the current device
    state.hd.get_doubles(HD_CURRENT_POSITION, &millimetres.x)
    state.hd.get_doubles(HD_CURRENT_TRANSFORM, transform)
    state.hd.get_integers(HD_CURRENT_BUTTONS, &reading.buttons)
    cdef bint is_continuous = follow_jump(state, times(millimetres, 0.001), elapsed)
    reading.position = plus(state.position, state.offset)
    reading.orientation = rotation_in(transform)
    if state.ticks % CALIBRATE_EVERY == 0:
        calibrate(state, reading.buttons)
    state.ticks += 1
    note_errors(state)
    if state.lost:
        return SP_NO_READING
    if time > state.rest_until:
        store(&state.resting, 0)
    if state.needs_enabling and not state.resting:
        state.needs_enabling = False
        state.hd.enable(HD_FORCE_OUTPUT)
    return SP_NO_FORCE if state.resting or state.uncalibrated or not is_continuous else SP_READY


cdef void write(void* address, Vec force) noexcept nogil:
    cdef State* state = <State*>address
    state.hd.set_doubles(HD_CURRENT_FORCE, &force.x)
    state.hd.end_frame(state.handle)
    note_errors(state)


cdef unsigned int call_tick(void* address) noexcept nogil:
    cdef State* state = <State*>address
    state.tick(state.loop)
    return 1  # go on


cdef void start(void* address, sp_tick tick, void* loop) noexcept nogil:
    global scheduled_devices
    cdef State* state = <State*>address
    cdef Error error
    cdef int index, _round
    state.tick, state.loop = tick, loop
    for index in range(MOST_DEVICES):
        if not slots[index].taken:
            slots[index].handle, slots[index].error = state.handle, 0
            store(&slots[index].taken, True)
            break
    state.scheduled = state.hd.schedule(call_tick, state, HD_MAX_SCHEDULER_PRIORITY)
    scheduled_devices += 1
    if scheduled_devices == 1:
        state.hd.start_scheduler()
    for _round in range(MOST_ERRORS):
        error = state.hd.get_error()
        if not error.code:
            break
        if error.code in (HD_TIMER_ERROR, HD_INVALID_PRIORITY, HD_SCHEDULER_FULL):
            store(&state.lost, error.code)  # as no tick will come to find it
        elif not forward_error(error.code, error.device):
            forward_error(error.code, state.handle)


cdef void stop(void* address) noexcept nogil:
    global scheduled_devices
    cdef State* state = <State*>address
    scheduled_devices -= 1
    if scheduled_devices == 0:
        state.hd.stop_scheduler()
    state.hd.unschedule(state.scheduled)
    cdef ErrorSlot* slot = slot_of(state.handle)
    if slot:
        store(&slot.taken, False)


cdef class ServoDriver:
    """Drives an open device. `functions` holds the addresses of FUNCTIONS."""

    cdef State state
    cdef sp_device_table device_table

    def __init__(self, functions, unsigned int handle, unsigned int calibration_style):
        for index, name in enumerate(FUNCTIONS):
            (<size_t*>&self.state.hd)[index] = functions[name]
        self.state.handle, self.state.style = handle, calibration_style
        self.state.updated_at = -JUMP_WITHIN - 1
        self.device_table.version = SP_DEVICE_VERSION
        self.device_table.device = sp_device(&self.state, read, write, start, stop)

    @property
    def table(self):
        return <size_t>&self.device_table

    @property
    def uncalibrated(self):
        return load(&self.state.uncalibrated) != 0

    @property
    def passing(self):
        return load(&self.state.passing)

    @property
    def resting(self):
        return load(&self.state.resting)

    @property
    def lost(self):
        return load(&self.state.lost)
