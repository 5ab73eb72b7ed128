/* A user's driver, in each form of table. Its stylus stands 2 mm below the origin once it has sunk. */
#include <stddef.h>

#include "sensepipe_haptics.h"

SP_EXPORT double counts[3]; /* the last upward force; writes of force; writes of zero torque */

static sp_status read_tip(void *self, double time, sp_reading *reading) {
    (void)self;
    *reading = (sp_reading){{0, time < 0.1 ? 0.002 - 0.04 * time : -0.002, 0}, {0, 0, 0, 1}, 0};
    return SP_READY;
}

static void write_force(void *self, sp_vec force) {
    ((double *)self)[0] = force.y;
    ((double *)self)[1] += 1;
}

static void write_torque(void *self, sp_vec torque) {
    ((double *)self)[2] += torque.x == 0 && torque.y == 0 && torque.z == 0;
}

/* What lies after a table of version 1 is not part of it. */
SP_EXPORT struct {
    void *self;
    sp_status (*read)(void *, double, sp_reading *);
    void (*write)(void *, sp_vec);
    void *start, *stop;
    void (*beyond[2])(void *, sp_vec);
} compiled_earlier = {counts, read_tip, write_force, NULL, NULL, {write_torque, write_torque}};

SP_EXPORT sp_device bare = {counts, read_tip, write_force, NULL, NULL};
SP_EXPORT sp_device_table current = SP_DEVICE_TABLE(.self = counts, .read = read_tip, .write = write_force);
SP_EXPORT sp_device_table with_torque = {
    SP_DEVICE_VERSION, {counts, read_tip, write_force, NULL, NULL}, write_torque};
SP_EXPORT sp_device_table later = {SP_DEVICE_VERSION + 1, {counts, read_tip, write_force, NULL, NULL}, NULL};
SP_EXPORT sp_device_table unversioned = {0, {counts, read_tip, write_force, NULL, NULL}, NULL};
SP_EXPORT sp_device_table incomplete = SP_DEVICE_TABLE(.self = counts, .read = read_tip);
