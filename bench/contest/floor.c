/* The least that a hop can cost: one memcpy and one futex. The arguments are size, rate, seconds. */
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static double now(void) { return read_clock(CLOCK_MONOTONIC); }

/* As job.py leaves its own. */
static void leave(const char *role, double first, const double *values, int count) {
    char name[32];
    FILE *file = fopen(role, "w");
    double cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID) / count;
    fprintf(file, "{\"first\": %.6f, \"cpu\": %g, \"values\": [", first, cpu);
    for (int index = 0; index < count; index++) fprintf(file, "%s%g", index ? "," : "", values[index]);
    fputs("]}", file);
    fclose(file);
    snprintf(name, sizeof name, "%s-0.json", role);
    rename(role, name);
}

int main(int count, char **arguments) {
    long size = atol(arguments[1]);
    double rate = atof(arguments[2]), began = now();
    int ticks = rate * atof(arguments[3]), noted = 0;
    double *values = calloc(ticks, sizeof *values);
    char *block = memset(malloc(size), 1, size);
    char *shared = mmap(0, 64 + 2 * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    atomic_int *head = memset(shared, 0, 64 + 2 * size);
    if (!fork()) {
        for (int seen = 0; seen < ticks;) {
            while (*head == seen) syscall(SYS_futex, head, FUTEX_WAIT, seen, 0);
            seen = *head;
            values[noted++] = now() - *(double *)(shared + 64 + seen % 2 * size);
        }
        leave("reader", began, values, noted);
        return 0;
    }
    prctl(PR_SET_TIMERSLACK, 1);
    for (int tick = 1; tick <= ticks; tick++) {
        double due = began + tick / rate;
        struct timespec until = {due, (due - (long)due) * 1e9};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, 0);
        values[noted++] = (*(double *)block = now()) - due;
        memcpy(shared + 64 + tick % 2 * size, block, size);
        *head = tick;
        syscall(SYS_futex, head, FUTEX_WAKE, 1);
    }
    leave("sender", began, values, noted);
    pause();
}
