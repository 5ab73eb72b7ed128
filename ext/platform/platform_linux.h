/* Linux's back end, for GCC and Clang. sensepipe_platform.h describes each function. */

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline int sp_linux_raise(int error) {
    errno = error;
    PyErr_SetFromErrno(PyExc_OSError);
    return -1;
}

/* Atomics. */

static inline int64_t sp_load(const int64_t* word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void sp_store(int64_t* word, int64_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static inline int64_t sp_exchange(int64_t* word, int64_t value) {
    return __atomic_exchange_n(word, value, __ATOMIC_ACQ_REL);
}

static inline void* sp_load_pointer(void* const* word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void sp_store_pointer(void** word, void* value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

/* Time. */

static inline struct timespec sp_linux_timespec(double seconds) {
    struct timespec time;
    time.tv_sec = (time_t)seconds;
    time.tv_nsec = (int32_t)((seconds - (double)time.tv_sec) * 1e9);
    return time;
}

static inline double sp_monotonic(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline void sp_sleep_until(double deadline) {
    struct timespec until = sp_linux_timespec(deadline);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static inline void sp_use_precise_timers(void) {
    prctl(PR_SET_TIMERSLACK, 1); /* by default, Linux may wake a thread 50 us late */
}

/* Threads. */

static inline void* sp_linux_thread_main(void* address) {
    sp_thread* thread = address;
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    sp_use_precise_timers();
    thread->function(thread->argument);
    return NULL;
}

static inline int sp_thread_start(sp_thread* thread, void (*function)(void*), void* argument) {
    pthread_t id;
    thread->function = function;
    thread->argument = argument;
    int error = pthread_create(&id, NULL, sp_linux_thread_main, thread);
    if (error) return sp_linux_raise(error);
    thread->id = (uintptr_t)id;
    return 0;
}

static inline void sp_thread_join(sp_thread* thread) {
    pthread_join((pthread_t)thread->id, NULL);
}

static inline int sp_request_realtime(void) {
    /* Below the 50 of the kernel's interrupt threads, which serve the devices. */
    struct sched_param priority = {.sched_priority = 40};
    if (sched_setscheduler(0, SCHED_FIFO, &priority) == 0) return 1;

    /* From Linux 6.12, an ordinary thread that asks for short time slices is woken first. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } request = {.size = sizeof request, .nice = getpriority(PRIO_PROCESS, 0), .runtime = 100000};
    syscall(SYS_sched_setattr, 0, &request, 0);
    return 0;
}

static inline int sp_is_realtime(void) {
    int policy = sched_getscheduler(0);
    return policy == SCHED_FIFO || policy == SCHED_RR;
}
