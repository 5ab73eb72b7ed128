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

/* Atomics, on aligned words. Loads acquire, stores release, and the rest do both. */

static inline int64_t sp_load(const int64_t* word);
static inline void sp_store(int64_t* word, int64_t value);
static inline int64_t sp_exchange(int64_t* word, int64_t value);
static inline void* sp_load_pointer(void* const* word);
static inline void sp_store_pointer(void** word, void* value);

/* Time, in seconds, on a clock that all processes share and that never steps. */

static inline double sp_monotonic(void);
/* It may return early if the thread takes signals. Those that sp_thread_start makes take none. */
static inline void sp_sleep_until(double deadline);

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
static inline int sp_is_realtime(void);

#if defined(__linux__)
#include "platform_linux.h"
#else
#error "sensepipe has no back end for this system"
#endif

#endif
