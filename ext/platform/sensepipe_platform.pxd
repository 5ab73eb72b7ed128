# Cython's view of sensepipe_platform.h, which describes each function.

from libc.stdint cimport int64_t


cdef extern from "sensepipe_platform.h" nogil:
    int64_t load "sp_load" (const int64_t* word)
    void store "sp_store" (int64_t* word, int64_t value)
    int64_t exchange "sp_exchange" (int64_t* word, int64_t value)
    void* load_pointer "sp_load_pointer" (void** word)
    void store_pointer "sp_store_pointer" (void** word, void* value)

    double monotonic "sp_monotonic" ()
    void sleep_until "sp_sleep_until" (double deadline)

    ctypedef struct Thread "sp_thread":
        pass

    void thread_join "sp_thread_join" (Thread* thread)
    bint request_realtime "sp_request_realtime" ()
    bint is_realtime "sp_is_realtime" ()


# These need the GIL.
cdef extern from "sensepipe_platform.h":
    int thread_start "sp_thread_start" (
        Thread* thread, void (*function)(void*) noexcept nogil, void* argument
    ) except -1
