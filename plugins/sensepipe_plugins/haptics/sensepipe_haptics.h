/* What a device or a force effect needs, to be called from sensepipe's haptic tick.
 *
 * The tick has a millisecond, and does not hold Python's GIL. These functions must not block,
 * allocate or call Python. Units are metres, seconds and newtons; y is up.
 */
#ifndef SENSEPIPE_HAPTICS_H
#define SENSEPIPE_HAPTICS_H

#include <stdint.h>

/* Put this before each effect and each table. Without it, Microsoft's compiler hides the name, and
 * C++ changes it. */
#ifdef __cplusplus
#define SP_C_NAME extern "C"
#else
#define SP_C_NAME
#endif
#ifdef _WIN32
#define SP_EXPORT SP_C_NAME __declspec(dllexport)
#else
#define SP_EXPORT SP_C_NAME __attribute__((visibility("default")))
#endif

typedef struct { double x, y, z; } sp_vec;
typedef struct { double x, y, z, w; } sp_quat;

/* Effects */

#define SP_NUMBERS 8

/* The stylus's tip, in the room. */
typedef struct {
    double time;
    sp_vec position;
    sp_vec velocity;
    sp_quat orientation;
} sp_tip;

/* The force at the tip, from a message's SP_NUMBERS numbers. Export it as sp_effect_NAME.
 * Safety measures it by calling it about a dozen times in a tick, with tips near the true one. So
 * keep it quick, and keep no state. */
typedef sp_vec (*sp_effect)(const sp_tip *tip, const double *numbers);

/* Devices */

/* In the device's own frame: x to the user's right, z toward the user. The stylus points to -z. */
typedef struct {
    sp_vec position;
    sp_quat orientation;
    int buttons;
} sp_reading;

typedef enum {
    SP_READY,
    SP_NO_FORCE,  /* the reading is good, but the motors must rest */
    SP_NO_READING
} sp_status;

typedef void (*sp_tick)(void *loop);

typedef struct {
    void *self;
    /* Each tick calls read and then write, whatever read said. `time` is on the run's clock. */
    sp_status (*read)(void *self, double time, sp_reading *reading);
    void (*write)(void *self, sp_vec force);
    /* NULL, unless the device's library has its own servo thread. Then start has that thread call
     * tick(loop) 1000 times a second, and stop returns only once it no longer does. */
    void (*start)(void *self, sp_tick tick, void *loop);
    void (*stop)(void *self);
} sp_device;

/* Version 2. The upper 48 bits make it a number that no pointer can be, so that it is never
 * mistaken for the `self` of a bare sp_device, which is version 1 and is still read. */
#define SP_DEVICE_VERSION UINT64_C(0x5350484150540002)

/* What a driver gives to sensepipe. Each later version only adds fields at the end. */
typedef struct {
    uint64_t version; /* SP_DEVICE_VERSION */
    sp_device device;
    /* NULL, unless the device can turn the stylus. Each tick calls it between read and write, with
     * newton metres about the device's axes. Nothing makes a torque yet, so it is always zero. */
    void (*write_torque)(void *self, sp_vec torque);
} sp_device_table;

/* Initializes one whose device has these fields, in their order or by name. */
#define SP_DEVICE_TABLE(...) {SP_DEVICE_VERSION, {__VA_ARGS__}, 0}

#endif
