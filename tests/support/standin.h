/* What the stand-ins for vendors' libraries need of the system, on Linux and on Windows. */
#pragma once

#include <stdlib.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define STANDIN_EXPORT __declspec(dllexport)
#define STANDIN_UNLOCKED SRWLOCK_INIT
typedef SRWLOCK standin_mutex;
typedef HANDLE standin_thread;

/* The whole of the file that an environment variable names: a `Panel`. */
static inline void *standin_map(const char *variable) {
    WCHAR name[64], path[1024];
    MultiByteToWideChar(CP_UTF8, 0, variable, -1, name, ARRAYSIZE(name));
    GetEnvironmentVariableW(name, path, ARRAYSIZE(path));
    HANDLE file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                              0, OPEN_EXISTING, 0, 0);
    return MapViewOfFile(CreateFileMappingW(file, 0, PAGE_READWRITE, 0, 0, 0), FILE_MAP_WRITE, 0, 0, 0);
}

static inline void standin_sleep(double seconds) {
    enum { HIGH_RESOLUTION = 2 };
    HANDLE timer = CreateWaitableTimerExW(0, 0, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER due = {.QuadPart = -1 - (LONGLONG)(seconds * 1e7)};
    SetWaitableTimer(timer, &due, 0, 0, 0, FALSE);
    WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
}

static inline void standin_lock(standin_mutex *mutex) { AcquireSRWLockExclusive(mutex); }
static inline void standin_unlock(standin_mutex *mutex) { ReleaseSRWLockExclusive(mutex); }
static inline void standin_join(standin_thread thread) { WaitForSingleObject(thread, INFINITE), CloseHandle(thread); }

static inline standin_thread standin_start(void *(*function)(void *)) {
    return CreateThread(0, 0, (LPTHREAD_START_ROUTINE)function, 0, 0, 0);
}

#else
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define STANDIN_EXPORT
#define STANDIN_UNLOCKED PTHREAD_MUTEX_INITIALIZER
typedef pthread_mutex_t standin_mutex;
typedef pthread_t standin_thread;

static inline void *standin_map(const char *variable) {
    int file = open(getenv(variable), O_RDWR);
    return mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static inline void standin_sleep(double seconds) { usleep(seconds * 1e6); }
static inline void standin_lock(standin_mutex *mutex) { pthread_mutex_lock(mutex); }
static inline void standin_unlock(standin_mutex *mutex) { pthread_mutex_unlock(mutex); }
static inline void standin_join(standin_thread thread) { pthread_join(thread, 0); }

static inline standin_thread standin_start(void *(*function)(void *)) {
    standin_thread thread;
    pthread_create(&thread, 0, function, 0);
    return thread;
}
#endif
