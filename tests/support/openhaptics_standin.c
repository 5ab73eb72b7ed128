/* Stands in for OpenHaptics' HD library, with one or two Omnis on it. As in the real one, a single
 * thread calls back for all devices 1000 times a second, errors pile up on one stack, and the last
 * force stays on the motors until another is set.
 *
 * A test works the default device through the file that HD_STANDIN names, which holds a `Panel`,
 * and the one called "Second" through HD_STANDIN_SECOND. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "standin.h"

typedef struct { double time, x, y, z, roll, buttons; } Waypoint; /* seconds, mm, radians */

typedef struct {
    /* The test's to set. */
    double open_error, start_error, error, error_lasts, calibration, calibration_style, peak;
    double frozen, turning, garbled;
    double keeps_asking; /* for an update of its calibration */
    double jump;         /* of y, in mm, at the next update */
    /* The stand-in's. */
    double opened, is_open, ticks, misuses, calibrations, force[3], strongest, steepest, priority;
    double forceless_ticks;
    double waypoints;
    Waypoint path[];
} Panel;

typedef struct { volatile Panel *panel; Waypoint hand; double offset; int in_frame, output; } Device;
typedef struct { unsigned code; int internal; unsigned device; } Error;
typedef struct { unsigned (*function)(void *); void *data; } Callback;

enum { FIRST_HANDLE = 7, NO_HANDLE = 0xFFFFFFFF, ROOM = 16 };

static Device devices[2];
static __thread Device *current = devices;
static Error errors[ROOM];
static int error_count;
static Callback callbacks[2];
static standin_thread thread;
static standin_mutex errors_lock = STANDIN_UNLOCKED, pass_lock = STANDIN_UNLOCKED;
static volatile int running;

#define PANEL current->panel

static void expect(int holds) { PANEL->misuses += !holds; }

static void fail(unsigned code, unsigned handle) {
    standin_lock(&errors_lock);
    if (error_count < ROOM) errors[error_count++] = (Error){code, 0, handle};
    standin_unlock(&errors_lock);
}

Error hdGetError(void) {
    standin_lock(&errors_lock);
    Error error = error_count ? errors[--error_count] : (Error){0, 0, 0};
    standin_unlock(&errors_lock);
    return error;
}

unsigned hdInitDevice(const char *name) {
    int second = name && !strcmp(name, "Second");
    current = &devices[second];
    if (!PANEL) {
        PANEL = standin_map(second ? "HD_STANDIN_SECOND" : "HD_STANDIN");
        PANEL->is_open = 0; /* if it was, that was by a program that has gone */
    }
    unsigned code = name && !second ? 0x300 : PANEL->is_open ? 0x301 : PANEL->open_error;
    if (code) return fail(code, NO_HANDLE), NO_HANDLE;
    PANEL->opened += 1, PANEL->is_open = 1, current->output = 0;
    return FIRST_HANDLE + second;
}

void hdDisableDevice(unsigned handle) {
    current = &devices[handle - FIRST_HANDLE];
    expect(PANEL->is_open && (!running || callbacks[0].function || callbacks[1].function));
    PANEL->is_open = 0;
}

void hdEnable(unsigned what) { current->output |= what == 0x4000; }
unsigned hdCheckCalibration(void) { return 0x5000 + PANEL->calibration; }

void hdUpdateCalibration(unsigned style) {
    expect(style & (unsigned)PANEL->calibration_style);
    PANEL->calibration = PANEL->keeps_asking, PANEL->calibrations += 1;
    double jump = PANEL->jump;
    if (jump) current->offset += jump, PANEL->jump = 0;
}

void hdBeginFrame(unsigned handle) {
    current = &devices[handle - FIRST_HANDLE];
    expect(PANEL->is_open && !current->in_frame);
    current->in_frame = 1;
    double time = PANEL->ticks / 1000;
    int next = 1;
    while (next + 1 < PANEL->waypoints && PANEL->path[next].time <= time) next++;
    Waypoint a = PANEL->path[next - 1], b = PANEL->path[next], *hand = &current->hand;
    double share = fmin((time - a.time) / (b.time - a.time), 1), roll = hand->roll;
    double tremor = PANEL->frozen ? 0 : 1e-4 * sin(PANEL->ticks);
    *hand = (Waypoint){time, a.x + share * (b.x - a.x) + tremor,
                       a.y + share * (b.y - a.y) + current->offset, a.z + share * (b.z - a.z),
                       a.roll + share * (b.roll - a.roll), a.buttons};
    if (PANEL->turning) hand->roll = roll + 0.001;
    if (PANEL->garbled) hand->x = NAN;
    /* An error may come to light in any device's frame, so the first one finds them all. */
    for (Device *device = devices; device < devices + 2; device++) {
        volatile Panel *panel = device->panel;
        if (!panel || !panel->is_open || !panel->error) continue;
        fail(panel->error, FIRST_HANDLE + (device - devices));
        device->output = 0;
        if (!panel->error_lasts) panel->error = 0;
    }
}

void hdEndFrame(unsigned handle) {
    expect(current == &devices[handle - FIRST_HANDLE] && current->in_frame);
    current->in_frame = 0, PANEL->ticks += 1;
}

void hdGetDoublev(unsigned what, double *out) {
    Waypoint hand = current->hand;
    double c = cos(hand.roll), s = sin(hand.roll), box[] = {-80, -60, -35, 80, 60, 35};
    double transform[] = {c, s, 0, 0, -s, c, 0, 0, 0, 0, 1, 0, hand.x, hand.y, hand.z, 1};
    switch (what) {
    case 0x2050: expect(current->in_frame); memcpy(out, transform + 12, 3 * sizeof *out); break;
    case 0x2052: memcpy(out, transform, sizeof transform); break;
    case 0x2551: memcpy(out, box, sizeof box); break;
    case 0x2602: *out = 0.7; break;
    case 0x2603: *out = PANEL->peak; break;
    case 0x2604: *out = 0.88; break;
    case 0x2609: *out = 0.003; break;
    default: expect(0);
    }
}

void hdGetIntegerv(unsigned what, int *out) {
    expect(what == 0x2000 || what == 0x2555);
    *out = what == 0x2000 ? current->hand.buttons : PANEL->calibration_style;
}

void hdSetDoublev(unsigned what, const double *force) {
    double size = sqrt(force[0] * force[0] + force[1] * force[1] + force[2] * force[2]);
    expect(what == 0x2700 && current->in_frame && isfinite(size) && (current->output || !size));
    for (int axis = 0; axis < 3; axis++) {
        if (size) PANEL->steepest = fmax(PANEL->steepest, fabs(force[axis] - PANEL->force[axis]));
        PANEL->force[axis] = force[axis];
    }
    PANEL->strongest = fmax(PANEL->strongest, size);
    PANEL->forceless_ticks += !size;
}

unsigned long hdScheduleAsynchronous(unsigned (*function)(void *), void *data, unsigned short rank) {
    standin_lock(&pass_lock);
    int index = callbacks[0].function != 0;
    callbacks[index] = (Callback){function, data}, PANEL->priority = rank;
    standin_unlock(&pass_lock);
    return ULONG_MAX - 1 + index; /* all of its bits count: 64, or 32 on Windows */
}

void hdUnschedule(unsigned long handle) {
    expect(handle >= ULONG_MAX - 1);
    standin_lock(&pass_lock);
    callbacks[handle & 1].function = 0;
    standin_unlock(&pass_lock);
}

static void *serve(void *unused) {
    for (; running; standin_sleep(950e-6)) {
        standin_lock(&pass_lock);
        for (Callback *callback = callbacks; callback < callbacks + 2; callback++)
            if (callback->function && !callback->function(callback->data)) callback->function = 0;
        standin_unlock(&pass_lock);
    }
    return 0;
}

void hdStartScheduler(void) {
    expect(!running);
    if (PANEL->start_error) return fail(PANEL->start_error, FIRST_HANDLE + (current - devices));
    running = 1;
    thread = standin_start(serve);
}

void hdStopScheduler(void) {
    if (running) running = 0, standin_join(thread);
}
