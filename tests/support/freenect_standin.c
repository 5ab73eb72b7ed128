// A libfreenect with a calibration and colour, which fakenect lacks. It is plugged in by the file
// $STANDIN_PLUG, and shows the scene of openni_standin.cpp, unmirrored. Its clock wraps at once.
#include <libfreenect.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "standin.h"

static freenect_depth_cb on_depth;
static freenect_video_cb on_video;
static int subdevices, depth_format, video_on;
static uint32_t ticks = -5000000;
static uint16_t depth[480][640];
static uint8_t video[480][640][3];

static long plug(void) {
    struct stat file;
    return stat(getenv("STANDIN_PLUG"), &file) ? -1 : file.st_size;
}

STANDIN_EXPORT void freenect_copy_registration(void) {}
int freenect_init(freenect_context** context, freenect_usb_context* usb) { return 0; }
int freenect_shutdown(freenect_context* context) { return 0; }
void freenect_set_log_level(freenect_context* context, freenect_loglevel level) {}
void freenect_select_subdevices(freenect_context* context, freenect_device_flags flags) { subdevices = flags; }
int freenect_num_devices(freenect_context* context) { return plug() >= 0; }
int freenect_open_device(freenect_context* context, freenect_device** device, int index) {
    if (plug() != 0 || subdevices != FREENECT_DEVICE_CAMERA) return -1;
    *device = (freenect_device*)depth;
    return 0;
}
int freenect_close_device(freenect_device* device) { return 0; }
int freenect_stop_depth(freenect_device* device) { return 0; }
int freenect_stop_video(freenect_device* device) { return video_on = 0; }
void freenect_set_depth_callback(freenect_device* device, freenect_depth_cb callback) { on_depth = callback; }
void freenect_set_video_callback(freenect_device* device, freenect_video_cb callback) { on_video = callback; }
freenect_frame_mode freenect_find_depth_mode(freenect_resolution size, freenect_depth_format format) {
    return (freenect_frame_mode){.depth_format = format, .is_valid = size == FREENECT_RESOLUTION_MEDIUM};
}
freenect_frame_mode freenect_find_video_mode(freenect_resolution size, freenect_video_format format) {
    return (freenect_frame_mode){.is_valid = size == FREENECT_RESOLUTION_MEDIUM && format == FREENECT_VIDEO_RGB};
}
int freenect_set_depth_mode(freenect_device* device, const freenect_frame_mode mode) {
    depth_format = mode.depth_format;
    return mode.is_valid - 1;
}
int freenect_set_video_mode(freenect_device* device, freenect_frame_mode mode) { return mode.is_valid - 1; }
int freenect_start_depth(freenect_device* device) { return 0; }
int freenect_start_video(freenect_device* device) { return video_on = 1, 0; }

int freenect_process_events_timeout(freenect_context* context, struct timeval* timeout) {
    if (plug() < 0) return -1;
    standin_sleep(1. / 30);
    ticks += 2000000;
    double focal = depth_format == FREENECT_DEPTH_REGISTERED ? 525 : 580;
    int in_millimetres = depth_format == FREENECT_DEPTH_REGISTERED || depth_format == FREENECT_DEPTH_MM;
    for (int v = 0; v < 480; v++)
        for (int u = 0; u < 640; u++) {
            double x = (319.5 - u) / focal, y = (239.5 - v) / focal;
            int patch = x > 0.125 && x < 0.375 && y > 0 && y < 0.25;
            depth[v][u] = !in_millimetres ? 2047 : patch ? 1000 : 2000;
            video[v][u][0] = 255 * patch, video[v][u][2] = 255 * !patch;
        }
    if (video_on) on_video(NULL, video, ticks);
    on_depth(NULL, depth, ticks);
    for (int v = 0; v < 480; v++) depth[v][0] = 9;  // the buffer is reused
    return 0;
}
