/* Linux's back end, for GCC and Clang. sensepipe_platform.h describes each function. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline int sp_raise(int error) {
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

static inline int sp_compare_exchange(int64_t* word, int64_t expected, int64_t value) {
    return __sync_bool_compare_and_swap(word, expected, value);
}

static inline void sp_set_bits(int64_t* word, int64_t bits) {
    __atomic_fetch_or(word, bits, __ATOMIC_ACQ_REL);
}

static inline void sp_clear_bits(int64_t* word, int64_t bits) {
    __atomic_fetch_and(word, ~bits, __ATOMIC_ACQ_REL);
}

static inline void sp_fence_acquire(void) {
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

static inline void sp_fence_release(void) {
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static inline void* sp_load_pointer(void* const* word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void sp_store_pointer(void** word, void* value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static inline int sp_leading_zeros(uint64_t word) {
    return __builtin_clzll(word);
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
    if (error) return sp_raise(error);
    thread->id = (uintptr_t)id;
    return 0;
}

static inline void sp_thread_join(sp_thread* thread) {
    pthread_join((pthread_t)thread->id, NULL);
}

static inline void sp_request_prompt_wakeups(void) {
    /* From Linux 6.12, an ordinary thread that asks for short time slices is woken first. */
    enum { NOT_INHERITED = 1 };
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } request = {.size = sizeof request, .nice = getpriority(PRIO_PROCESS, 0), .runtime = 100000};
    request.flags = NOT_INHERITED;
    if (sched_getscheduler(0) == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &request, 0);
}

static inline int sp_request_realtime(void) {
    /* Below the 50 of the kernel's interrupt threads, which serve the devices. */
    struct sched_param priority = {.sched_priority = 40};
    if (sched_setscheduler(0, SCHED_FIFO, &priority) == 0) return 1;
    sp_request_prompt_wakeups();
    return 0;
}

static inline int sp_is_realtime(void) {
    int policy = sched_getscheduler(0);
    return policy == SCHED_FIFO || policy == SCHED_RR;
}

/* Handles are file descriptors. */

static inline void sp_handle_close(sp_handle handle) {
    close((int)handle);
}

/* Shared memory is a memfd, which is only as long as the furthest byte ever committed. */

static inline int sp_memory_create(const char* label, uint64_t limit, sp_handle* memory) {
    enum { CLOSE_ON_EXEC = 1 };
    char name[200];
    (void)limit;
    snprintf(name, sizeof name, "sensepipe:%.180s", label);
    *memory = syscall(SYS_memfd_create, name, CLOSE_ON_EXEC); /* conda's libc has no wrapper */
    return *memory < 0 ? errno : 0;
}

static inline int sp_view_map(
    sp_view* view, sp_handle memory, uint64_t offset, size_t size, int writable) {
    int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
    void* address = mmap(NULL, size, protection, MAP_SHARED, (int)memory, (off_t)offset);
    if (address == MAP_FAILED) return errno;
    *view = (sp_view){address, offset, size};
    return 0;
}

static inline void sp_view_unmap(sp_view* view) {
    if (view->address) munmap(view->address, view->size);
    *view = (sp_view){NULL, 0, 0};
}

static inline int sp_view_commit(sp_view* view, sp_handle memory, size_t start, size_t size) {
    /* Unlike ftruncate, this never shortens the file. The other pages get RAM when touched. */
    while (fallocate((int)memory, 0, (off_t)(view->offset + start + size - 1), 1) != 0)
        if (errno != EINTR) return errno;
    return 0;
}

static inline void sp_view_discard(sp_view* view, size_t start, size_t size) {
    madvise(view->address + start, size, MADV_REMOVE);
}

/* A wake-up is an eventfd. */

static inline int sp_wakeup_create(sp_handle* wakeup) {
    *wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return *wakeup < 0 ? errno : 0;
}

static inline void sp_wakeup_signal(sp_handle wakeup) {
    eventfd_write((int)wakeup, 1);
}

static inline int sp_wakeup_wait(sp_handle wakeup, double seconds) {
    struct pollfd event = {(int)wakeup, POLLIN, 0};
    struct timespec timeout = sp_linux_timespec(seconds);
    eventfd_t signals;
    int ready = ppoll(&event, 1, &timeout, NULL);
    if (ready <= 0) return ready < 0 ? SP_INTERRUPTED : SP_TIMED_OUT;
    eventfd_read((int)wakeup, &signals);
    return SP_SIGNALLED;
}

/* A control connection is a Unix socket, and a worker leads a process group. */

static inline int sp_linux_poll_hangup(sp_handle connection, int milliseconds) {
    struct pollfd hangup = {(int)connection, 0, 0}; /* poll reports this without being asked */
    return poll(&hangup, 1, milliseconds) > 0;
}

static inline int sp_connection_is_closed(sp_handle connection) {
    return sp_linux_poll_hangup(connection, 0);
}

static inline void sp_connection_wait_closed(sp_handle connection) {
    while (!sp_linux_poll_hangup(connection, -1)) continue;
}

static inline void sp_kill_own_process_tree(void) {
    kill(-getpid(), SIGKILL);
}
