/* An OpenXR runtime for the real loader. Its sessions stay idle, and xrDestroyInstance can hang,
   as SteamVR's does on Linux. The file XR_STANDIN is its panel. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EVENT_UNAVAILABLE = 4, INSTANCE_LOST = -13, NO_HEADSET = -35, NAME_DUPLICATED = -44 };
typedef struct { int type; void *next; } Header;
typedef struct { Header header; char name[128]; uint32_t version; } Extension;
typedef struct { Header header; uint64_t version; char name[128]; } Properties;
typedef struct { Header header; uint32_t widths[2], heights[2], samples[2]; } ViewSizes;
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
    int hangs, unplugged, lost, instances, sessions, polls;
} *panel;
static int action_sets;

static int succeed(void) { return 0; }
static int create(void *parent, const void *info, uint64_t *made) { return *made = 1, 0; }

static int extensions(const char *layer, uint32_t room, uint32_t *count, Extension *list) {
    static const char *names[] = {"XR_KHR_opengl_enable", "XR_MNDX_egl_enable"};
    for (uint32_t index = 0; index < 2 && index < room; index++) strcpy(list[index].name, names[index]);
    return *count = 2, 0;
}

static int create_instance(const void *info, uint64_t *instance) {
    panel->instances++, panel->lost = action_sets = 0;
    return *instance = 1, 0;
}

static int destroy_instance(void *instance) {
    while (panel->hangs) pause();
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
static int create_session(void *instance, const void *info, uint64_t *made) { return panel->sessions++, *made = 1, 0; }
static int create_action_set(void *instance, const void *info, uint64_t *made) {
    return *made = 1, action_sets++ ? NAME_DUPLICATED : 0;
}
static int destroy_action_set(void *set) { return action_sets--, 0; }
static int poll_event(void *instance, void *event) { return panel->polls++, panel->lost ? INSTANCE_LOST : EVENT_UNAVAILABLE; }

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
        {"xrPollEvent", poll_event},
    };
    *address = strncmp(name, "xrCreate", 8) ? (void *)succeed : create;
    for (size_t index = 0; index < sizeof functions / sizeof *functions; index++)
        if (!strcmp(name, functions[index].name)) *address = functions[index].address;
    return 0;
}

int xrNegotiateLoaderRuntimeInterface(const void *loader, Request *request) {
    int file = open(getenv("XR_STANDIN"), O_RDWR);
    panel = mmap(NULL, sizeof *panel, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    request->interface_version = 1, request->api_version = 1ULL << 48 | 1ULL << 32;
    request->get_address = get_address;
    return 0;
}
