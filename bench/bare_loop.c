/* A 1 kHz loop that does nothing, and then prints when each tick came: what the machine allows. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

enum { MILLISECOND = 1000000, SECOND = 1000000000 };

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

int main(int count, char **arguments) {
    long ticks = 0, most = 1000 * atol(arguments[1]), *times = calloc(most, sizeof *times);
    prctl(PR_SET_TIMERSLACK, 1);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){40});
    for (long end = now() + most * MILLISECOND; ticks < most && now() < end; ticks++) {
        long due = (now() / MILLISECOND + 1) * MILLISECOND;
        struct timespec until = {due / SECOND, due % SECOND};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        times[ticks] = now();
    }
    for (long tick = 0; tick < ticks; tick++) printf("%.6f\n", times[tick] * 1e-9);
}
