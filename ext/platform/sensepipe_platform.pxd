# Cython's view of sensepipe_platform.h, which describes each function.

from libc.stdint cimport int64_t, intptr_t, uint64_t


cdef extern from "sensepipe_platform.h" nogil:
    int64_t load "sp_load" (const int64_t* word)
    void store "sp_store" (int64_t* word, int64_t value)
    int64_t exchange "sp_exchange" (int64_t* word, int64_t value)
    bint compare_exchange "sp_compare_exchange" (int64_t* word, int64_t expected, int64_t value)
    void set_bits "sp_set_bits" (int64_t* word, int64_t bits)
    void clear_bits "sp_clear_bits" (int64_t* word, int64_t bits)
    void fence_acquire "sp_fence_acquire" ()
    void fence_release "sp_fence_release" ()
    void* load_pointer "sp_load_pointer" (void** word)
    void store_pointer "sp_store_pointer" (void** word, void* value)
    int leading_zeros "sp_leading_zeros" (uint64_t word)

    double monotonic "sp_monotonic" ()
    void sleep_until "sp_sleep_until" (double deadline)
    void use_precise_timers "sp_use_precise_timers" ()

    ctypedef struct Thread "sp_thread":
        pass

    void thread_join "sp_thread_join" (Thread* thread)
    bint request_realtime "sp_request_realtime" ()
    void request_prompt_wakeups "sp_request_prompt_wakeups" ()
    bint is_realtime "sp_is_realtime" ()

    ctypedef intptr_t handle_t "sp_handle"
    void handle_close "sp_handle_close" (handle_t handle)

    enum: GRANULE "SP_GRANULE"

    ctypedef struct View "sp_view":
        char* address
        uint64_t offset
        size_t size

    int memory_create "sp_memory_create" (const char* label, uint64_t limit, handle_t* memory)
    int view_map "sp_view_map" (
        View* view, handle_t memory, uint64_t offset, size_t size, bint writable
    )
    void view_unmap "sp_view_unmap" (View* view)
    int view_commit "sp_view_commit" (View* view, handle_t memory, size_t start, size_t size)
    void view_discard "sp_view_discard" (View* view, size_t start, size_t size)

    enum:
        INTERRUPTED "SP_INTERRUPTED"
        SIGNALLED "SP_SIGNALLED"

    int wakeup_create "sp_wakeup_create" (handle_t* wakeup)
    void wakeup_signal "sp_wakeup_signal" (handle_t wakeup)
    int wakeup_wait "sp_wakeup_wait" (handle_t wakeup, double seconds)

    bint connection_is_closed "sp_connection_is_closed" (handle_t connection)
    void connection_wait_closed "sp_connection_wait_closed" (handle_t connection)
    void kill_own_process_tree "sp_kill_own_process_tree" ()


# These need the GIL.
cdef extern from "sensepipe_platform.h":
    int raise_error "sp_raise" (int error) except -1
    int thread_start "sp_thread_start" (
        Thread* thread, void (*function)(void*) noexcept nogil, void* argument
    ) except -1


cdef inline int check(int error) except -1:
    """Raises OSError, unless `error` is 0."""
    return raise_error(error) if error else 0
