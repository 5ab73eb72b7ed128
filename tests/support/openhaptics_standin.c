/* Stands in for OpenHaptics' libHD.so, with an Omni on it. As in the real one, a thread of its own
 * calls back 1000 times a second, and the last force stays on the motors until another is set.
 *
 * A test works it through the file that HD_STANDIN names, which holds a `Panel`. */
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct { double time, x, y, z, roll, buttons; } Waypoint; /* seconds, mm, radians */

typedef struct {
    /* The test's to set. */
    double open_error, error, calibration, calibration_style, peak, frozen, turning, garbled;
    /* The stand-in's. */
    double opened, is_open, ticks, misuses, calibrations, force[3], strongest;
    double waypoints;
    Waypoint path[];
} Panel;

typedef struct { unsigned code; int internal; unsigned device; } Error;

static volatile Panel *panel;
static Waypoint hand;
static unsigned pending, (*callback)(void *);
static void *callback_data;
static pthread_t thread;
static volatile int running, in_frame, output;

static void expect(int holds) { panel->misuses += !holds; }

unsigned hdInitDevice(const char *name) {
    if (!panel) {
        int file = open(getenv("HD_STANDIN"), O_RDWR);
        panel = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    expect(!panel->is_open);
    pending = name && strcmp(name, "Left") ? 0x300 : panel->open_error;
    if (pending) return 0xFFFFFFFF;
    panel->opened += 1, panel->is_open = 1, output = 0;
    return 7;
}

void hdDisableDevice(unsigned handle) { expect(handle == 7 && !running); panel->is_open = 0; }
void hdEnable(unsigned what) { output |= what == 0x4000; }
unsigned hdCheckCalibration(void) { return 0x5000 + panel->calibration; }

void hdUpdateCalibration(unsigned style) {
    expect(style & (unsigned)panel->calibration_style);
    panel->calibration = 0, panel->calibrations += 1;
}

Error hdGetError(void) {
    Error error = {pending, 0, 7};
    pending = 0;
    return error;
}

void hdBeginFrame(unsigned handle) {
    expect(handle == 7 && !in_frame);
    in_frame = 1;
    double time = panel->ticks / 1000;
    int next = 1;
    while (next + 1 < panel->waypoints && panel->path[next].time <= time) next++;
    Waypoint a = panel->path[next - 1], b = panel->path[next];
    double share = fmin((time - a.time) / (b.time - a.time), 1), roll = hand.roll;
    double tremor = panel->frozen ? 0 : 1e-4 * sin(panel->ticks);
    hand = (Waypoint){time, a.x + share * (b.x - a.x) + tremor, a.y + share * (b.y - a.y),
                      a.z + share * (b.z - a.z), a.roll + share * (b.roll - a.roll), a.buttons};
    if (panel->turning) hand.roll = roll + 0.001;
    if (panel->garbled) hand.x = NAN;
    if (panel->error) pending = panel->error, panel->error = 0, output = 0;
}

void hdEndFrame(unsigned handle) { expect(handle == 7 && in_frame); in_frame = 0; panel->ticks += 1; }

void hdGetDoublev(unsigned what, double *out) {
    double c = cos(hand.roll), s = sin(hand.roll), box[] = {-80, -60, -35, 80, 60, 35};
    double transform[] = {c, s, 0, 0, -s, c, 0, 0, 0, 0, 1, 0, hand.x, hand.y, hand.z, 1};
    switch (what) {
    case 0x2050: expect(in_frame); memcpy(out, &hand.x, 3 * sizeof *out); break;
    case 0x2052: memcpy(out, transform, sizeof transform); break;
    case 0x2551: memcpy(out, box, sizeof box); break;
    case 0x2602: *out = 0.7; break;
    case 0x2603: *out = panel->peak; break;
    case 0x2604: *out = 0.88; break;
    case 0x2609: *out = 0.003; break;
    default: expect(0);
    }
}

void hdGetIntegerv(unsigned what, int *out) {
    expect(what == 0x2000 || what == 0x2555);
    *out = what == 0x2000 ? hand.buttons : panel->calibration_style;
}

void hdSetDoublev(unsigned what, const double *force) {
    double size = sqrt(force[0] * force[0] + force[1] * force[1] + force[2] * force[2]);
    expect(what == 0x2700 && in_frame && isfinite(size) && (output || !size));
    for (int axis = 0; axis < 3; axis++) panel->force[axis] = force[axis];
    panel->strongest = fmax(panel->strongest, size);
}

unsigned long hdScheduleAsynchronous(unsigned (*function)(void *), void *data, unsigned short rank) {
    callback = function, callback_data = data;
    return 1ul << 40;
}

void hdUnschedule(unsigned long handle) { expect(handle == 1ul << 40); callback = 0; }

static void *serve(void *unused) {
    while (running && callback(callback_data)) usleep(950);
    return 0;
}

void hdStartScheduler(void) { running = 1; pthread_create(&thread, 0, serve, 0); }
void hdStopScheduler(void) { running = 0; pthread_join(thread, 0); }
