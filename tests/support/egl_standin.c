/* libEGL, with a device for each letter of EGL_STANDIN: broken, GPU or software.
   Those that work all draw on the real library's last device, which is Mesa's software. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RENDERER = 0x1F01, MOST_DEVICES = 32 };
static int current;

static void *real(const char *name) {
    void *(*address_of)(const char *) = dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglGetProcAddress");
    return address_of(name);
}

static unsigned query_devices(int room, void **devices, int *count) {
    *count = strlen(getenv("EGL_STANDIN"));
    for (intptr_t index = 0; index < room && index < *count; index++)
        devices[index] = (void *)(index + 1);
    return 1;
}

static void *display_of(unsigned platform, void *device, const int *attributes) {
    unsigned (*query)(int, void **, int *) = real("eglQueryDevicesEXT");
    void *(*open)(unsigned, void *, const int *) = real("eglGetPlatformDisplayEXT");
    void *devices[MOST_DEVICES];
    int count, index = (intptr_t)device - 1;
    if (getenv("EGL_STANDIN")[index] == 'b') return NULL;
    current = index;
    query(MOST_DEVICES, devices, &count);
    return open(platform, devices[count - 1], attributes);
}

const char *glGetString(unsigned which) {
    static char name[32];
    const char *(*get)(unsigned) = real("glGetString");
    if (which != RENDERER) return get(which);
    sprintf(name, "%s %d", getenv("EGL_STANDIN")[current] == 'g' ? "GPU" : "llvmpipe", current);
    return name;
}

void *eglGetProcAddress(const char *name) {
    if (!strcmp(name, "eglQueryDevicesEXT")) return query_devices;
    if (!strcmp(name, "eglGetPlatformDisplayEXT")) return display_of;
    return real(name);
}
