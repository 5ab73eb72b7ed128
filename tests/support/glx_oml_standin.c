/* GLX_OML_sync_control as Mesa has it, on a monitor that refreshes at each multiple of a period. */
#include <stdint.h>
#include <time.h>

int64_t period_us = 20020, clock_offset_us = 0;
static int64_t swaps;

int glXWaitForSbcOML(void *display, unsigned long drawable, int64_t target, int64_t *ust, int64_t *msc,
                     int64_t *sbc) {
    struct timespec time;
    if (!display || !drawable || target) return 0;
    clock_gettime(CLOCK_MONOTONIC, &time);
    *msc = (time.tv_sec * 1000000 + time.tv_nsec / 1000) / period_us + 1;
    int64_t refresh = *msc * period_us;
    time = (struct timespec){refresh / 1000000, refresh % 1000000 * 1000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, 0);
    *ust = refresh + clock_offset_us, *sbc = ++swaps;
    return 1;
}
