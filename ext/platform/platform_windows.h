/* The back end for Windows on x86-64, for Microsoft's compiler and MinGW alike.
 * sensepipe_platform.h describes each function. Link with avrt and winmm. */

#if !defined(_M_X64) && !defined(__x86_64__)
#error "these atomics rely on the memory order of x86-64"
#endif

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <avrt.h>
#include <intrin.h>
#include <process.h>
#include <timeapi.h>

#undef near /* they would erase fields of these names */
#undef far

static inline int sp_raise(int error) {
    PyErr_SetFromWindowsErr(error);
    return -1;
}

/* Atomics. Here every load acquires and every store releases, so only the compiler is fenced. */

static inline int64_t sp_load(const int64_t* word) {
    int64_t value = *(const volatile int64_t*)word;
    _ReadWriteBarrier();
    return value;
}

static inline void sp_store(int64_t* word, int64_t value) {
    _ReadWriteBarrier();
    *(volatile int64_t*)word = value;
}

static inline int64_t sp_exchange(int64_t* word, int64_t value) {
    return InterlockedExchange64(word, value);
}

static inline int sp_compare_exchange(int64_t* word, int64_t expected, int64_t value) {
    return InterlockedCompareExchange64(word, value, expected) == expected;
}

static inline void sp_set_bits(int64_t* word, int64_t bits) {
    InterlockedOr64(word, bits);
}

static inline void sp_clear_bits(int64_t* word, int64_t bits) {
    InterlockedAnd64(word, ~bits);
}

static inline void sp_fence_acquire(void) {
    _ReadWriteBarrier();
}

static inline void sp_fence_release(void) {
    _ReadWriteBarrier();
}

static inline void* sp_load_pointer(void* const* word) {
    void* value = *(void* const volatile*)word;
    _ReadWriteBarrier();
    return value;
}

static inline void sp_store_pointer(void** word, void* value) {
    _ReadWriteBarrier();
    *(void* volatile*)word = value;
}

static inline int sp_leading_zeros(uint64_t word) {
    unsigned long highest;
    _BitScanReverse64(&highest, word);
    return 63 - (int)highest;
}

/* Time. */

static inline double sp_monotonic(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}

/* Returns whether `event`, which may be NULL, was signalled. A plain timeout would be rounded up
 * to the system's tick, which is up to 15.6 ms. */
static inline int sp_windows_wait(HANDLE event, double seconds) {
    enum { HIGH_RESOLUTION = 2 }; /* from Windows 10 version 1803 */
    LARGE_INTEGER due;
    HANDLE handles[2] = {event, NULL};
    handles[1] = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (!handles[1]) handles[1] = CreateWaitableTimerExW(NULL, NULL, 0, TIMER_ALL_ACCESS);
    due.QuadPart = -1 - (LONGLONG)(seconds * 1e7); /* negative means from now */
    SetWaitableTimer(handles[1], &due, 0, NULL, NULL, FALSE);
    DWORD first = WaitForMultipleObjects(event ? 2 : 1, handles + !event, FALSE, INFINITE);
    CloseHandle(handles[1]);
    return event && first == WAIT_OBJECT_0;
}

static inline void sp_sleep_until(double deadline) {
    double left;
    while ((left = deadline - sp_monotonic()) > 0) sp_windows_wait(NULL, left);
}

static inline void sp_use_precise_timers(void) {
    /* Windows 11 slows a process that has no window in view, and ignores its timer period. */
    enum { POWER_THROTTLING = 4, EXECUTION_SPEED = 1, IGNORE_TIMER_RESOLUTION = 4 };
    ULONG state[3] = {1, EXECUTION_SPEED | IGNORE_TIMER_RESOLUTION, 0}; /* version, which, on */
    PROCESS_INFORMATION_CLASS setting = (PROCESS_INFORMATION_CLASS)POWER_THROTTLING;
    SetProcessInformation(GetCurrentProcess(), setting, state, sizeof state);
    timeBeginPeriod(1); /* for the waits of Python and of SDKs */
}

/* Threads. */

static inline unsigned __stdcall sp_windows_thread_main(void* address) {
    sp_thread* thread = address;
    sp_use_precise_timers();
    thread->function(thread->argument);
    return 0;
}

static inline int sp_thread_start(sp_thread* thread, void (*function)(void*), void* argument) {
    thread->function = function;
    thread->argument = argument;
    thread->id = _beginthreadex(NULL, 0, sp_windows_thread_main, thread, 0, NULL);
    return thread->id ? 0 : sp_raise((int)GetLastError());
}

static inline void sp_thread_join(sp_thread* thread) {
    WaitForSingleObject((HANDLE)thread->id, INFINITE);
    CloseHandle((HANDLE)thread->id);
}

static inline void sp_request_prompt_wakeups(void) {
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_HIGHEST);
}

static inline int sp_request_realtime(void) {
    /* MMCSS lends real-time priority to any user. Without it, the highest ordinary one must do. */
    DWORD index = 0;
    sp_request_prompt_wakeups();
    HANDLE task = AvSetMmThreadCharacteristicsW(L"Pro Audio", &index);
    if (task) SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    return sp_is_realtime();
}

static inline int sp_is_realtime(void) {
    return GetThreadPriority(GetCurrentThread()) > THREAD_PRIORITY_HIGHEST;
}

/* Handles. */

static inline void sp_handle_close(sp_handle handle) {
    CloseHandle((HANDLE)handle);
}

/* Shared memory is a section that is only reserved. What is committed counts against the page
 * file until the section goes. */

static inline int sp_memory_create(const char* label, uint64_t limit, sp_handle* memory) {
    (void)label;
    *memory = (sp_handle)CreateFileMappingW(
        INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | SEC_RESERVE, (DWORD)(limit >> 32),
        (DWORD)limit, NULL);
    return *memory ? 0 : (int)GetLastError();
}

static inline int sp_view_map(
    sp_view* view, sp_handle memory, uint64_t offset, size_t size, int writable) {
    DWORD access = writable ? FILE_MAP_WRITE : FILE_MAP_READ;
    void* address =
        MapViewOfFile((HANDLE)memory, access, (DWORD)(offset >> 32), (DWORD)offset, size);
    if (!address) return (int)GetLastError();
    *view = (sp_view){address, offset, size};
    return 0;
}

static inline void sp_view_unmap(sp_view* view) {
    if (view->address) UnmapViewOfFile(view->address);
    *view = (sp_view){NULL, 0, 0};
}

static inline int sp_view_commit(sp_view* view, sp_handle memory, size_t start, size_t size) {
    (void)memory;
    if (VirtualAlloc(view->address + start, size, MEM_COMMIT, PAGE_READWRITE)) return 0;
    return (int)GetLastError();
}

static inline void sp_view_discard(sp_view* view, size_t start, size_t size) {
    VirtualAlloc(view->address + start, size, MEM_RESET, PAGE_READWRITE);
    VirtualUnlock(view->address + start, size); /* which drops them from the working set */
}

/* A wake-up is an auto-reset event. */

static inline int sp_wakeup_create(sp_handle* wakeup) {
    *wakeup = (sp_handle)CreateEventW(NULL, FALSE, FALSE, NULL);
    return *wakeup ? 0 : (int)GetLastError();
}

static inline void sp_wakeup_signal(sp_handle wakeup) {
    SetEvent((HANDLE)wakeup);
}

static inline int sp_wakeup_wait(sp_handle wakeup, double seconds) {
    enum { SIGNAL_CHECK_MS = 250 }; /* Ctrl-C ends no wait here, so a long one is cut short */
    HANDLE event = (HANDLE)wakeup;
    if (seconds > 0 && seconds <= 2e-3 * SIGNAL_CHECK_MS)
        return sp_windows_wait(event, seconds) ? SP_SIGNALLED : SP_TIMED_OUT;
    if (WaitForSingleObject(event, seconds > 0 ? SIGNAL_CHECK_MS : 0) == WAIT_OBJECT_0)
        return SP_SIGNALLED;
    return seconds > 0 ? SP_INTERRUPTED : SP_TIMED_OUT;
}

/* The connection that is watched is an overlapped pipe, to which nothing is ever written. */

static inline int sp_connection_is_closed(sp_handle connection) {
    return !PeekNamedPipe((HANDLE)connection, NULL, 0, NULL, NULL, NULL);
}

static inline void sp_connection_wait_closed(sp_handle connection) {
    OVERLAPPED reading = {0};
    char byte;
    DWORD count;
    if (!ReadFile((HANDLE)connection, &byte, 1, NULL, &reading) &&
        GetLastError() == ERROR_IO_PENDING)
        GetOverlappedResult((HANDLE)connection, &reading, &count, TRUE);
}

static inline void sp_kill_own_process_tree(void) {
    TerminateProcess(GetCurrentProcess(), 1); /* which closes the only handle to its job */
}
