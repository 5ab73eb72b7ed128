/* Custom effects for the tests of stability, some of which break the rule against keeping state. */
#include <math.h>
#include <stdlib.h>

#include "sensepipe_haptics.h"

#define EFFECT(name) SP_EXPORT sp_vec sp_effect_##name(const sp_tip *tip, const double *n)
#define X tip->position.x
#define Y tip->position.y
#define VX tip->velocity.x
#define VY tip->velocity.y
#define STATE ((double *)n)

EFFECT(spring) { return (sp_vec){-n[0] * (X - n[1]), 0, 0}; }
EFFECT(damper) { return (sp_vec){-n[0] * VX, -n[0] * VY, 0}; }
EFFECT(curl) { return (sp_vec){n[0] * VY, -n[0] * VX, 0}; }
EFFECT(vortex) { return (sp_vec){n[0] * Y, -n[0] * (X - n[1]), 0}; }
EFFECT(friction) { return (sp_vec){-n[0] * ((VX > 0) - (VX < 0)), 0, 0}; }
EFFECT(detents) { return (sp_vec){-n[1] * sin(2 * M_PI * X / n[0]), 0, 0}; }
EFFECT(hum) { return (sp_vec){n[0] * sin(2 * M_PI * n[1] * tip->time), 0, 0}; }

/* Each of these three begins where x passes n[1]. */
EFFECT(wall) { return (sp_vec){-n[0] * fmax(X - n[1], 0), n[2], 0}; }
EFFECT(step) { return (sp_vec){X > n[1] ? -n[0] : 0, 0, 0}; }
EFFECT(zone) { return (sp_vec){0, X > n[1] ? n[0] : 0, 0}; }

/* A round wall about the z axis, with the tip inside. */
EFFECT(ring) {
    double radius = hypot(X, Y), pull = radius > n[1] ? n[0] * (radius - n[1]) / radius : 0;
    return (sp_vec){-pull * X, -pull * Y, 0};
}

/* A spring and a damper across a line through the origin, at an angle to x. */
EFFECT(channel) {
    double across_x = -sin(n[0]), across_y = cos(n[0]);
    double force = -n[1] * (X * across_x + Y * across_y) - n[2] * (VX * across_x + VY * across_y);
    return (sp_vec){force * across_x, force * across_y, 0};
}

/* With state in their numbers. */

EFFECT(lagging_spring) {
    STATE[3] += n[2] * (X - n[1] - n[3]);
    return (sp_vec){-n[0] * n[3], 0, 0};
}

EFFECT(counted_hum) {
    STATE[2] += 1;
    return (sp_vec){n[0] * sin(2 * M_PI * n[1] * n[2] / 1000), 0, 0};
}

EFFECT(sticky_detents) {
    if (fabs(X - n[2]) > 0.6 * n[0]) STATE[2] = n[0] * round(X / n[0]);
    return (sp_vec){-n[1] * (X - n[2]), 0, 0};
}

/* With state elsewhere. */

EFFECT(static_lagging_spring) {
    static double stretch, time;
    if (tip->time != time) stretch += n[2] * (X - n[1] - stretch), time = tip->time;
    return (sp_vec){-n[0] * stretch, 0, 0};
}

EFFECT(noise) { return (sp_vec){n[0] * (2.0 * rand() / RAND_MAX - 1), 0, 0}; }
