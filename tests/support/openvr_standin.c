/* vrclient: the runtime that OpenVR's real loader loads. The file VR_STANDIN is its panel. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "standin.h"

#ifdef _WIN32
#define IS_ABSOLUTE(path) ((path)[1] == ':')
#define STATE_PACKING
#else
#define IS_ABSOLUTE(path) (*(path) == '/')
#define STATE_PACKING __attribute__((packed))
#endif

enum { WIDTH = 240, HEIGHT = 200, HEAD = 0, TEXTURE_2D = 0xDE1, QUIT = 700, HANDLES = 16 };
void glBindTexture(unsigned target, unsigned name);
void glGetTexImage(unsigned target, int level, unsigned format, unsigned type, void *pixels);
void glGetTexLevelParameteriv(unsigned target, int level, unsigned name, int *value);

typedef struct { float m[3][4]; } Matrix;
typedef struct { Matrix matrix; float velocity[3], spin[3]; int result; bool valid, there; } Pose;
typedef struct { void *handle; int type, color_space; } Texture;
typedef struct { uint64_t set, device, secondary; uint32_t padding; int priority; } ActiveSet;
typedef struct { bool active; uint64_t origin; bool state, changed; float time; } Digital;
typedef struct { bool active; uint64_t origin; float x, y, z, deltas[3], time; } Analog;
typedef struct STATE_PACKING { uint32_t packet; uint64_t down, touched; float axes[10]; } State;

static struct __attribute__((packed)) {
    int init_error, wait_error, quit, acknowledged, running, space, frames, misuses;
    float tangents[2][4];
    Matrix eyes[2];
    Pose poses[5];
    uint32_t hands[2];
    State states[5];
    int manifest_error;
    char manifest[1024], names[HANDLES][64];
    float actions[2][HANDLES][2]; /* for each hand and handle, x and y */
    int format, color_space;
    float since_vsync; /* 0 if it is not known */
    int pulse_count;
    struct { uint32_t action, source; float seconds, frequency, amplitude; } pulses[256];
    unsigned char pictures[2][HEIGHT][WIDTH][4];
} *panel;
static int submitted[2];
static bool polled;
static float actions[2][HANDLES][2];

static void size(uint32_t *width, uint32_t *height) { *width = WIDTH, *height = HEIGHT; }
static Matrix eye_to_head(int eye) { return panel->eyes[eye]; }
static uint32_t index_of(int role) { return panel->hands[role - 1]; }
static void acknowledge(void) { panel->acknowledged++; }
static void set_space(int space) { panel->space = space; }

static void projection(int eye, float *left, float *right, float *top, float *bottom) {
    *left = panel->tangents[eye][0], *right = panel->tangents[eye][1];
    *top = panel->tangents[eye][2], *bottom = panel->tangents[eye][3];
}

static float property(uint32_t device, int which, int *error) {
    enum { VSYNC_TO_PHOTONS = 2001, FREQUENCY = 2002 };
    *error = 0;
    return which == FREQUENCY ? 100 : which == VSYNC_TO_PHOTONS ? 0.007 : 0;
}

static bool time_since_vsync(float *seconds, uint64_t *frames) {
    *seconds = panel->since_vsync, *frames = panel->since_vsync ? panel->frames : 0;
    return panel->since_vsync != 0;
}

static bool poll_event(uint32_t *event, uint32_t size) {
    *event = QUIT, polled = true;
    return panel->quit && panel->quit--;
}

static bool controller(uint32_t device, State *state, uint32_t size) {
    panel->misuses += size != sizeof *state;
    if (*panel->manifest) return false; /* a manifest turns the legacy state off */
    *state = panel->states[device];
    return true;
}

static int wait_for_poses(Pose *poses, uint32_t count, Pose *game, uint32_t game_count) {
    standin_sleep(0.001);
    submitted[0] = submitted[1] = 0;
    memcpy(poses, (void *)panel->poses, sizeof panel->poses);
    return panel->wait_error;
}

static int submit(int eye, const Texture *texture, const float *bounds, int flags) {
    enum { OPENGL = 1, INTERNAL_FORMAT = 0x1003, ACROSS = 0x1000, RGBA = 0x1908, BYTES = 0x1401 };
    int format, width;
    panel->misuses += submitted[eye]++ || texture->type != OPENGL || bounds || !panel->running;
    glBindTexture(TEXTURE_2D, (uintptr_t)texture->handle);
    glGetTexLevelParameteriv(TEXTURE_2D, 0, INTERNAL_FORMAT, &format);
    glGetTexLevelParameteriv(TEXTURE_2D, 0, ACROSS, &width);
    if (width == WIDTH) glGetTexImage(TEXTURE_2D, 0, RGBA, BYTES, panel->pictures[eye]);
    panel->format = format, panel->color_space = texture->color_space;
    panel->frames += eye;
    return panel->wait_error;
}

static int set_manifest(const char *path) {
    panel->misuses += polled || !IS_ABSOLUTE(path);
    if (!panel->manifest_error) strcpy(panel->manifest, path);
    return panel->manifest_error;
}

static int handle_of(const char *name, uint64_t *handle) {
    for (*handle = 1; *panel->names[*handle] && strcmp(panel->names[*handle], name);) ++*handle;
    strcpy(panel->names[*handle], name);
    return 0;
}

static int update_actions(const ActiveSet *sets, uint32_t size, uint32_t count) {
    enum { NO_ACTIVE_SET = 8 };
    if (size != sizeof *sets || !count || !sets->set) return NO_ACTIVE_SET;
    const char *set = panel->names[sets->set];
    for (int action = 0; action < HANDLES; action++)
        for (int hand = 0; hand < 2 && !strncmp(panel->names[action], set, strlen(set)); hand++)
            memcpy(actions[hand][action], (void *)panel->actions[hand][action], sizeof **actions);
    return 0;
}

static float *value_of(uint64_t action, uint64_t hand) {
    bool right = !strcmp(panel->names[hand], "/user/hand/right");
    panel->misuses += !right && strcmp(panel->names[hand], "/user/hand/left");
    return actions[right][action];
}

static int digital(uint64_t action, Digital *data, uint32_t size, uint64_t hand) {
    panel->misuses += size != sizeof *data;
    *data = (Digital){.active = true, .state = *value_of(action, hand) != 0};
    return 0;
}

static int analog(uint64_t action, Analog *data, uint32_t size, uint64_t hand) {
    panel->misuses += size != sizeof *data;
    *data = (Analog){.active = true, .x = value_of(action, hand)[0], .y = value_of(action, hand)[1]};
    return 0;
}

static int vibrate(uint64_t action, float delay, float seconds, float frequency, float amplitude,
                   uint64_t hand) {
    panel->misuses += delay != 0 || amplitude < 0 || amplitude > 1;
    int index = panel->pulse_count++ % 256;
    panel->pulses[index].action = action, panel->pulses[index].source = hand;
    panel->pulses[index].seconds = seconds, panel->pulses[index].frequency = frequency;
    panel->pulses[index].amplitude = amplitude;
    return 0;
}

static void legacy_pulse(uint32_t device, uint32_t axis, unsigned short microseconds) {
    panel->misuses += axis || microseconds > 3999 || *panel->manifest;
    vibrate(0, 0, 1e-6f * microseconds, 0, 1, device);
}

static void *input_010[33] = {
    set_manifest, handle_of, handle_of, handle_of, update_actions, digital, analog, [21] = vibrate,
};
static void *system_023[47] = {
    [0] = size, [2] = projection, [4] = eye_to_head, [5] = time_since_vsync, [17] = index_of,
    [22] = property, [29] = poll_event, [34] = controller, [36] = legacy_pulse,
    [44] = acknowledge,
};
static void *compositor_029[53] = {[0] = set_space, [2] = wait_for_poses, [6] = submit};

static int init(void *core, int kind, const char *options) {
    panel->running = !panel->init_error, polled = false;
    return panel->init_error;
}

static void clean_up(void *core) { panel->running = false; }
static int check_version(void *core, const char *name) { return 0; }

static void *get_interface(void *core, const char *name, int *error) {
    *error = 0;
    if (!strcmp(name, "FnTable:IVRSystem_023")) return system_023;
    if (!strcmp(name, "FnTable:IVRCompositor_029")) return compositor_029;
    if (!strcmp(name, "FnTable:IVRInput_010")) return input_010;
    *error = 105;
    return NULL;
}

void *VRClientCoreFactory(const char *name, int *error) {
    static void *methods[7] = {init, clean_up, check_version, get_interface}, *core = methods;
    panel = standin_map("VR_STANDIN");
    return &core;
}
