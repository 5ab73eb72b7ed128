/* OpenHMD's interface, with a DK2 that looks up. It is for Windows, where
   no build of the real library can be had. */
#include <string.h>
#include <windows.h>

enum { PRODUCT = 1, ROTATION_QUAT = 1, DK2 = 1 };
static char the_context, the_settings, the_device;

void *ohmd_ctx_create(void) { return &the_context; }
void ohmd_ctx_destroy(void *context) {}
void ohmd_ctx_update(void *context) {}
int ohmd_ctx_probe(void *context) { return context == &the_context ? 2 : -1; }
void *ohmd_device_settings_create(void *context) { return &the_settings; }
int ohmd_device_settings_seti(void *settings, int key, const int *value) { return 0; }
void ohmd_device_settings_destroy(void *settings) {}

const char *ohmd_list_gets(void *context, int index, int which) {
    if (which == PRODUCT) return index == DK2 ? "Rift (DK2)" : "Dummy Device";
    return index == DK2 ? "\\\\?\\hid#vid_2833&pid_0021" : "(none)";
}

void *ohmd_list_open_device_s(void *context, int index, void *settings) {
    int is_busy = GetEnvironmentVariableA("DK2_BUSY", NULL, 0);
    return index == DK2 && settings == &the_settings && !is_busy ? &the_device : NULL;
}

int ohmd_device_getf(void *device, int which, float *values) {
    if (device != &the_device || which != ROTATION_QUAT) return -2;
    memcpy(values, (float[]){0.6, 0, 0, 0.8}, 4 * sizeof(float));
    return 0;
}
