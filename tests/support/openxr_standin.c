/* An OpenXR runtime for the real loader. Its sessions stay idle until they are made ready, and
   track nothing. Its controllers vibrate through the bindings that were suggested for the panel's
   profile. xrDestroyInstance can hang, as SteamVR's does on Linux. The file XR_STANDIN is
   its panel. */
#include <stdint.h>
#include <string.h>
#include <time.h>

#include "standin.h"

enum { GRAPHICS_DEVICE_INVALID = -38 };
enum { EVENT_UNAVAILABLE = 4, INSTANCE_LOST = -13, NO_HEADSET = -35, NAME_DUPLICATED = -44 };
enum { NOT_FOCUSED = 8, VALIDATION_FAILURE = -1, PATH_UNSUPPORTED = -22, TYPE_MISMATCH = -27 };
typedef struct { int type; void *next; } Header;
typedef struct { Header header; char name[128]; uint32_t version; } Extension;
typedef struct { Header header; uint64_t version; char name[128]; } Properties;
typedef struct { Header header; uint32_t widths[2], heights[2], samples[2]; } ViewSizes;
typedef struct { Header header; uint64_t session; int state; } StateChanged;
typedef struct { Header header; int64_t shown_at, period; } FrameState;
typedef struct { Header header; char name[64]; int kind; uint32_t count; const uint64_t *hands; } ActionInfo;
typedef struct { uint64_t action, path; } Binding;
typedef struct { Header header; uint64_t profile; uint32_t count; const Binding *bindings; } Suggestion;
typedef struct { Header header; uint64_t action, hand; } HapticInfo;
typedef struct { Header header; int64_t duration; float frequency, amplitude; } Vibration;
typedef struct {
    int type;
    uint32_t version;
    size_t size;
    uint32_t interface_version;
    uint64_t api_version;
    void *get_address;
} Request;

static struct __attribute__((packed)) {
    char name[32];
    int hangs, unplugged, lost, instances, sessions, polls, ready, unfocused;
    char profile[64];
    struct __attribute__((packed)) { int64_t duration; float frequency, amplitude; } motors[2];
} *panel;
static int action_sets;
static char paths[256][64];
static int action_kinds[64], actions;
static Binding bindings[64];
static uint32_t binding_count;

/* The runtime's clock is a day ahead of the system's. */
static const int64_t SECOND = 1000000000, DAY = 86400 * SECOND;

#ifdef _WIN32
static const char *EXTENSIONS[] = {"XR_KHR_opengl_enable", "XR_KHR_win32_convert_performance_counter_time"};
#define CONVERT_TIME "xrConvertWin32PerformanceCounterToTimeKHR"
typedef LARGE_INTEGER Reading;
static void read_clock(Reading *reading) { QueryPerformanceCounter(reading); }

static int64_t nanoseconds(const Reading *reading) {
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    return 1e9 * reading->QuadPart / frequency.QuadPart;
}

static int is_bound(const Header *header) {
    enum { OPENGL_WIN32 = 1000023000 };
    const struct { Header header; HDC device; HGLRC context; } *binding = (void *)header;
    return header->type == OPENGL_WIN32 && binding->context && binding->device == wglGetCurrentDC() &&
           binding->context == wglGetCurrentContext();
}
#else
static const char *EXTENSIONS[] = {"XR_KHR_opengl_enable", "XR_KHR_convert_timespec_time", "XR_MNDX_egl_enable"};
#define CONVERT_TIME "xrConvertTimespecTimeToTimeKHR"
typedef struct timespec Reading;
static void read_clock(Reading *reading) { clock_gettime(CLOCK_MONOTONIC, reading); }
static int64_t nanoseconds(const Reading *reading) { return reading->tv_sec * SECOND + reading->tv_nsec; }

static int is_bound(const Header *header) {
    enum { OPENGL_XLIB = 1000023001, EGL = 1000048004 };
    return header->type == OPENGL_XLIB || header->type == EGL;
}
#endif

static int convert_time(void *instance, const Reading *reading, int64_t *time) {
    return *time = DAY + nanoseconds(reading), 0;
}

static int wait_frame(void *session, const void *info, FrameState *frame) {
    Reading now;
    standin_sleep(0.01);
    read_clock(&now);
    frame->shown_at = DAY + nanoseconds(&now) + 60 * SECOND, frame->period = SECOND / 100;
    return 0;
}

static int succeed(void) { return 0; }
static int create(void *parent, const void *info, uint64_t *made) { return *made = 1, 0; }

static int extensions(const char *layer, uint32_t room, uint32_t *count, Extension *list) {
    *count = sizeof EXTENSIONS / sizeof *EXTENSIONS;
    for (uint32_t index = 0; index < *count && index < room; index++) strcpy(list[index].name, EXTENSIONS[index]);
    return 0;
}

static int create_instance(const void *info, uint64_t *instance) {
    panel->instances++, panel->lost = action_sets = 0;
    return *instance = 1, 0;
}

static int destroy_instance(void *instance) {
    while (panel->hangs) standin_sleep(1);
    return 0;
}

static int properties(void *instance, Properties *about) { return strcpy(about->name, panel->name), 0; }
static int get_system(void *instance, const void *info, uint64_t *system) {
    return *system = 1, panel->lost ? INSTANCE_LOST : panel->unplugged ? NO_HEADSET : 0;
}

static int views(void *instance, uint64_t system, int kind, uint32_t room, uint32_t *count, ViewSizes *list) {
    for (uint32_t index = 0; index < room; index++) *list[index].widths = *list[index].heights = 16;
    return *count = 2, 0;
}

static int blend_modes(void *instance, uint64_t system, int kind, uint32_t room, uint32_t *count, int *list) {
    if (room) *list = 1;
    return *count = 1, 0;
}

static int formats(void *session, uint32_t room, uint32_t *count, int64_t *list) {
    if (room) *list = 0x8C43;
    return *count = 1, 0;
}

static int none(void *parent, uint32_t room, uint32_t *count, void *list) { return *count = 0, 0; }

static int create_session(void *instance, const Header *info, uint64_t *made) {
    if (!info->next || !is_bound(info->next)) return GRAPHICS_DEVICE_INVALID;
    return panel->sessions++, *made = 1, 0;
}

static int create_action_set(void *instance, const void *info, uint64_t *made) {
    return *made = 1, action_sets++ ? NAME_DUPLICATED : 0;
}
static int destroy_action_set(void *set) { return action_sets--, actions = 0; }

static int string_to_path(void *instance, const char *text, uint64_t *path) {
    for (*path = 1; *paths[*path] && strcmp(paths[*path], text);) ++*path;
    return strcpy(paths[*path], text), 0;
}

static int create_action(void *set, const ActionInfo *info, uint64_t *made) {
    return action_kinds[*made = ++actions] = info->kind, 0;
}

static int suggest_bindings(void *instance, const Suggestion *suggestion) {
    for (uint32_t index = 0; index < suggestion->count; index++) {
        const char *output = strstr(paths[suggestion->bindings[index].path], "/output/");
        if (output && strcmp(output, "/output/haptic")) return PATH_UNSUPPORTED;
    }
    if (!strcmp(paths[suggestion->profile], panel->profile))
        memcpy(bindings, suggestion->bindings, (binding_count = suggestion->count) * sizeof *bindings);
    return 0;
}

/* With no hand named, it is each hand that the action is bound to. */
static int apply_haptics(void *session, const HapticInfo *info, const Vibration *vibration) {
    enum { HAPTIC_VIBRATION = 13, HAPTIC_ACTION_INFO = 59, VIBRATION_OUTPUT = 100 };
    static const char *MOTORS[] = {"/user/hand/left/output/haptic", "/user/hand/right/output/haptic"};
    if (info->header.type != HAPTIC_ACTION_INFO || vibration->header.type != HAPTIC_VIBRATION)
        return VALIDATION_FAILURE;
    if (action_kinds[info->action] != VIBRATION_OUTPUT) return TYPE_MISMATCH;
    if (panel->unfocused) return NOT_FOCUSED;
    for (const Binding *bound = bindings; bound < bindings + binding_count; bound++)
        for (int side = 0; side < 2; side++)
            if (bound->action == info->action && !strcmp(paths[bound->path], MOTORS[side]) &&
                !strncmp(MOTORS[side], paths[info->hand], strlen(paths[info->hand])))
                memcpy((void *)&panel->motors[side], &vibration->duration, sizeof *panel->motors);
    return 0;
}

static int stop_haptics(void *session, const HapticInfo *info) {
    return apply_haptics(session, info, &(Vibration){{13}});
}

static int poll_event(void *instance, StateChanged *event) {
    enum { STATE_CHANGED = 18, READY = 2 };
    panel->polls++;
    if (panel->lost || !panel->ready) return panel->lost ? INSTANCE_LOST : EVENT_UNAVAILABLE;
    *event = (StateChanged){{STATE_CHANGED}, .session = 1, .state = READY};
    return panel->ready = 0;
}

static int get_address(void *instance, const char *name, void **address) {
    static const struct { const char *name; void *address; } functions[] = {
        {"xrEnumerateInstanceExtensionProperties", extensions},
        {"xrCreateInstance", create_instance},
        {"xrDestroyInstance", destroy_instance},
        {"xrGetInstanceProperties", properties},
        {"xrGetSystem", get_system},
        {"xrEnumerateViewConfigurationViews", views},
        {"xrEnumerateEnvironmentBlendModes", blend_modes},
        {"xrEnumerateSwapchainFormats", formats},
        {"xrEnumerateSwapchainImages", none},
        {"xrEnumerateReferenceSpaces", none},
        {"xrCreateSession", create_session},
        {"xrCreateActionSet", create_action_set},
        {"xrDestroyActionSet", destroy_action_set},
        {"xrStringToPath", string_to_path},
        {"xrCreateAction", create_action},
        {"xrSuggestInteractionProfileBindings", suggest_bindings},
        {"xrApplyHapticFeedback", apply_haptics},
        {"xrStopHapticFeedback", stop_haptics},
        {"xrPollEvent", poll_event},
        {"xrWaitFrame", wait_frame},
        {CONVERT_TIME, convert_time},
    };
    *address = strncmp(name, "xrCreate", 8) ? (void *)succeed : create;
    for (size_t index = 0; index < sizeof functions / sizeof *functions; index++)
        if (!strcmp(name, functions[index].name)) *address = functions[index].address;
    return 0;
}

int xrNegotiateLoaderRuntimeInterface(const void *loader, Request *request) {
    panel = standin_map("XR_STANDIN");
    request->interface_version = 1, request->api_version = 1ULL << 48 | 1ULL << 32;
    request->get_address = get_address;
    return 0;
}
