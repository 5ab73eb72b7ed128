/* What a device or a force effect needs, to be called from sensepipe's haptic tick.
 *
 * The tick has a millisecond, and does not hold Python's GIL. These functions must not block,
 * allocate or call Python. Units are metres, seconds and newtons; y is up.
 */
#ifndef SENSEPIPE_HAPTICS_H
#define SENSEPIPE_HAPTICS_H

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

#endif
