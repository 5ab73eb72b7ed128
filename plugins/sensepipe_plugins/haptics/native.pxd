# sensepipe_haptics.h, for Cython.

from libc.stdint cimport uint64_t

cdef extern from "sensepipe_haptics.h" nogil:
    enum: SP_NUMBERS
    const uint64_t SP_DEVICE_VERSION

    ctypedef struct sp_vec:
        double x, y, z

    ctypedef struct sp_quat:
        double x, y, z, w

    ctypedef struct sp_tip:
        double time
        sp_vec position
        sp_vec velocity
        sp_quat orientation

    ctypedef sp_vec (*sp_effect)(const sp_tip* tip, const double* numbers) noexcept nogil

    ctypedef struct sp_reading:
        sp_vec position
        sp_quat orientation
        int buttons

    ctypedef enum sp_status:
        SP_READY, SP_NO_FORCE, SP_NO_READING

    ctypedef void (*sp_tick)(void* loop) noexcept nogil

    ctypedef struct sp_device:
        void* self
        sp_status (*read)(void* self, double time, sp_reading* reading) noexcept nogil
        void (*write)(void* self, sp_vec force) noexcept nogil
        void (*start)(void* self, sp_tick tick, void* loop) noexcept nogil
        void (*stop)(void* self) noexcept nogil

    ctypedef struct sp_device_table:
        uint64_t version
        sp_device device
        void (*write_torque)(void* self, sp_vec torque) noexcept nogil
