/* Preloaded, this makes the monotonic clock gain 500 parts in a million since DRIFT_FROM. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_MONOTONIC) {
        long long now = time->tv_sec * 1000000000LL + time->tv_nsec;
        now += (now - atoll(getenv("DRIFT_FROM"))) / 2000;
        time->tv_sec = now / 1000000000;
        time->tv_nsec = now % 1000000000;
    }
    return status;
}
