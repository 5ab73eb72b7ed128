# cython: cdivision=True
"""The part of the OpenHaptics driver that runs on that library's servo thread."""

from libc.math cimport copysign

from sensepipe_plugins.haptics.native cimport (
    SP_NO_FORCE, SP_NO_READING, SP_READY, sp_device, sp_reading, sp_status, sp_tick
)

include "vectors.pxi"
include "atomics.pxi"

cdef enum:
    HD_CURRENT_BUTTONS = 0x2000
    HD_CURRENT_POSITION = 0x2050
    HD_CURRENT_TRANSFORM = 0x2052
    HD_CURRENT_FORCE = 0x2700
    HD_FORCE_OUTPUT = 0x4000
    HD_CALIBRATION_OK = 0x5000
    HD_CALIBRATION_NEEDS_UPDATE = 0x5001
    HD_CALIBRATION_ENCODER_RESET = 1
    HD_WARM_MOTORS = 0x200
    HD_FORCE_ERROR = 0x204
    HD_MAX_SCHEDULER_PRIORITY = 32767
    MOST_ERRORS = 16
    CALIBRATE_EVERY = 50  # ticks

cdef double COOL_FOR = 10, RECOVER_FOR = 1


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
    unsigned long scheduled
    sp_tick tick
    void* loop
    long ticks
    double time, rest_until
    # For Python to read.
    int uncalibrated
    int resting  # the code of the error that the motors are resting from
    int lost  # the code of one that there is no going on from


cdef void note_errors(State* state) noexcept nogil:
    cdef unsigned int code
    cdef int _round
    for _round in range(MOST_ERRORS):
        code = state.hd.get_error().code
        if not code:
            return
        if not HD_WARM_MOTORS <= code <= HD_FORCE_ERROR:
            store(&state.lost, state.lost or code)
        elif state.resting != HD_WARM_MOTORS:
            state.rest_until = state.time + (COOL_FOR if code == HD_WARM_MOTORS else RECOVER_FOR)
            store(&state.resting, code)


cdef void calibrate(State* state, int buttons) noexcept nogil:
    cdef unsigned int status = state.hd.check_calibration()
    store(&state.uncalibrated, status != HD_CALIBRATION_OK)
    if state.style == HD_CALIBRATION_ENCODER_RESET:
        # This takes wherever the arm is for its rest position, so the user must say when.
        if state.uncalibrated and buttons:
            state.hd.update_calibration(state.style)
    elif status == HD_CALIBRATION_NEEDS_UPDATE:
        state.hd.update_calibration(state.style)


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
        if likeness(rows[index], rows[index]) > likeness(best, best):
            best = rows[index]
    cdef double size = copysign(sqrt(likeness(best, best)), best.w)
    return Quat(best.x / size, best.y / size, best.z / size, best.w / size)


cdef sp_status read(void* address, double time, sp_reading* reading) noexcept nogil:
    cdef State* state = <State*>address
    cdef Vec millimetres = zero()
    cdef double[16] transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    state.time, reading.buttons = time, 0
    state.hd.begin_frame(state.handle)
    state.hd.get_doubles(HD_CURRENT_POSITION, &millimetres.x)
    state.hd.get_doubles(HD_CURRENT_TRANSFORM, transform)
    state.hd.get_integers(HD_CURRENT_BUTTONS, &reading.buttons)
    reading.position, reading.orientation = times(millimetres, 0.001), rotation_in(transform)
    if state.ticks % CALIBRATE_EVERY == 0:
        calibrate(state, reading.buttons)
    state.ticks += 1
    if state.resting and time > state.rest_until and not state.lost:
        store(&state.resting, 0)
        state.hd.enable(HD_FORCE_OUTPUT)  # the library turns this off, on such an error
    note_errors(state)
    if state.lost:
        return SP_NO_READING
    return SP_NO_FORCE if state.resting or state.uncalibrated else SP_READY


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
    cdef State* state = <State*>address
    state.tick, state.loop = tick, loop
    state.scheduled = state.hd.schedule(call_tick, state, HD_MAX_SCHEDULER_PRIORITY)
    state.hd.start_scheduler()


cdef void stop(void* address) noexcept nogil:
    cdef State* state = <State*>address
    state.hd.stop_scheduler()
    state.hd.unschedule(state.scheduled)


cdef class Link:
    """To an open device. `functions` holds the addresses of FUNCTIONS."""

    cdef State state
    cdef sp_device device

    def __init__(self, functions, unsigned int handle, unsigned int calibration_style):
        for index, name in enumerate(FUNCTIONS):
            (<size_t*>&self.state.hd)[index] = functions[name]
        self.state.handle, self.state.style = handle, calibration_style
        self.device = sp_device(&self.state, read, write, start, stop)

    @property
    def table(self):
        return <size_t>&self.device

    @property
    def uncalibrated(self):
        return load(&self.state.uncalibrated) != 0

    @property
    def resting(self):
        return load(&self.state.resting)

    @property
    def lost(self):
        return load(&self.state.lost)
