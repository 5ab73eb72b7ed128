/* All that native code needs of the operating system and the compiler.
 *
 * This file declares it, and one file for each system defines it. Everything is inline, as much
 * of it lies on the path of each message. Cython sees it through sensepipe_platform.pxd.
 */
#ifndef SENSEPIPE_PLATFORM_H
#define SENSEPIPE_PLATFORM_H

#include <Python.h>
#include <stddef.h>
#include <stdint.h>

/* A function that can fail without the GIL returns 0, or the system's code for the error. */

/* Sets an OSError for that code, and returns -1. Needs the GIL. */
static inline int sp_raise(int error);

/* Atomics, on aligned words, which processes may share.
 * Loads acquire, stores release, and the rest do both. */

static inline int64_t sp_load(const int64_t* word);
static inline void sp_store(int64_t* word, int64_t value);
static inline int64_t sp_exchange(int64_t* word, int64_t value);
static inline int sp_compare_exchange(int64_t* word, int64_t expected, int64_t value);
static inline void sp_set_bits(int64_t* word, int64_t bits);
static inline void sp_clear_bits(int64_t* word, int64_t bits);
static inline void sp_fence_acquire(void);
static inline void sp_fence_release(void);
static inline void* sp_load_pointer(void* const* word);
static inline void sp_store_pointer(void** word, void* value);

/* `word` must not be 0. */
static inline int sp_leading_zeros(uint64_t word);

/* Time, in seconds, on a clock that all processes share and that never steps. */

static inline double sp_monotonic(void);
/* It may return early if the thread takes signals. Those that sp_thread_start makes take none. */
static inline void sp_sleep_until(double deadline);
/* Makes the calling thread's sleeps end as punctually as the system can. */
static inline void sp_use_precise_timers(void);

/* Threads. */

typedef struct sp_thread {
    void (*function)(void*);
    void* argument;
    uintptr_t id;
} sp_thread;

/* Calls `function` on a thread that has precise timers, and leaves signals to the others.
 * `thread` must stay where it is until that ends. Needs the GIL; returns -1 with an OSError set. */
static inline int sp_thread_start(sp_thread* thread, void (*function)(void*), void* argument);
static inline void sp_thread_join(sp_thread* thread);
/* Asks for real-time priority for the calling thread, which must then never spin. Returns whether
 * that was granted. If not, the thread gets the best that an ordinary one can. */
static inline int sp_request_realtime(void);
/* For a thread that works only briefly: to be woken ahead of others, at an ordinary priority. */
static inline void sp_request_prompt_wakeups(void);
static inline int sp_is_realtime(void);

/* Handles. What one stands for has no name, and lasts while any process has it open or mapped.
 * A child process inherits none. */

typedef intptr_t sp_handle;

static inline void sp_handle_close(sp_handle handle);

/* Shared memory. Only what has been committed may be touched, and it starts as zeros. Offsets are
 * multiples of SP_GRANULE, and so are the starts of what is committed and discarded. */

#define SP_GRANULE 65536

typedef struct sp_view {
    char* address; /* NULL while nothing is mapped */
    uint64_t offset;
    size_t size;
} sp_view;

/* Up to `limit` bytes may be committed later. The label is only for debugging tools. */
static inline int sp_memory_create(const char* label, uint64_t limit, sp_handle* memory);
static inline int sp_view_map(
    sp_view* view, sp_handle memory, uint64_t offset, size_t size, int writable);
static inline void sp_view_unmap(sp_view* view);
/* Commits a part of a writable view, for every process. What was committed keeps its contents.
 * The system may charge for all of it at once, or only as it is touched. */
static inline int sp_view_commit(sp_view* view, sp_handle memory, size_t start, size_t size);
/* Frees the RAM behind a part of a writable view. It must be committed again before use, and its
 * contents are then undefined. The system may still count it as committed, so reuse it first. */
static inline void sp_view_discard(sp_view* view, size_t start, size_t size);

/* Wake-ups: auto-reset events. One thread waits, and any process signals, without blocking. */

enum { SP_INTERRUPTED = -1, SP_TIMED_OUT, SP_SIGNALLED };

static inline int sp_wakeup_create(sp_handle* wakeup);
static inline void sp_wakeup_signal(sp_handle wakeup);
/* After SP_INTERRUPTED, Python's signal handlers are due to run. */
static inline int sp_wakeup_wait(sp_handle wakeup, double seconds);

/* Processes. */

/* Whether a worker's parent has closed its end of their connection. No message is consumed. */
static inline int sp_connection_is_closed(sp_handle connection);
static inline void sp_connection_wait_closed(sp_handle connection);
/* Kills the calling worker, and whatever it has spawned. */
static inline void sp_kill_own_process_tree(void);

#if defined(__linux__)
#include "platform_linux.h"
#elif defined(_WIN32)
#include "platform_windows.h"
#else
#error "sensepipe has no back end for this system"
#endif

#endif
