// What the stand-ins for OpenNI2's drivers share. A camera is attached while the file $STANDIN_PLUG
// exists. It sees a blue wall at 2 m and a red patch at 1 m, centred on x = 0.25, y = 0.125.
#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

#define XN_NEW(type, ...) new type(__VA_ARGS__)
#define XN_DELETE(pointer) delete pointer
#include <Driver/OniDriverAPI.h>

using namespace oni::driver;
using namespace std::chrono;

static long plug() {  // the file's size, or -1
    struct stat file;
    return stat(getenv("STANDIN_PLUG"), &file) ? -1 : file.st_size;
}

template <class T>
static OniStatus give(T value, void* data, int* size) {
    memcpy(data, &value, *size = sizeof value);
    return ONI_STATUS_OK;
}

template <int count>
static OniStatus choose(OniVideoMode& mode, const void* wanted, const OniVideoMode (&offered)[count]) {
    for (auto& one : offered)
        if (!memcmp(&one, wanted, sizeof one)) return mode = one, ONI_STATUS_OK;
    return ONI_STATUS_NOT_SUPPORTED;
}

struct Lens {
    int width, height;
    double focal, cx, cy;  // in the picture as it is delivered
    bool mirrored;
};

// Whatever the mode has beyond the lens's picture is zero.
static void draw(OniFrame* frame, OniVideoMode mode, Lens lens) {
    bool is_color = mode.pixelFormat == ONI_PIXEL_FORMAT_RGB888;
    int metre = mode.pixelFormat == ONI_PIXEL_FORMAT_DEPTH_100_UM ? 10000 : 1000;
    frame->videoMode = mode;
    frame->width = mode.resolutionX, frame->height = mode.resolutionY;
    frame->sensorType = is_color ? ONI_SENSOR_COLOR : ONI_SENSOR_DEPTH;
    frame->stride = (is_color ? 3 : 2) * frame->width;
    memset(frame->data, 0, frame->stride * frame->height);
    for (int v = 0; v < lens.height; v++)
        for (int u = 0; u < lens.width; u++) {
            double x = (lens.mirrored ? u - lens.cx : lens.cx - u) / lens.focal, y = (lens.cy - v) / lens.focal;
            bool patch = x > 0.125 && x < 0.375 && y > 0 && y < 0.25;
            if (is_color)
                static_cast<OniRGB888Pixel*>(frame->data)[v * frame->width + u] = {uint8_t(255 * patch), 0, uint8_t(255 * !patch)};
            else
                static_cast<uint16_t*>(frame->data)[v * frame->width + u] = (patch ? 1 : 2) * metre;
        }
}
