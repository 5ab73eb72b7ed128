// An OpenNI2 driver for a camera that is attached while the file $STANDIN_PLUG exists.
// If that file is not empty, opening is refused as it is without permission on the USB device.
// It sees a blue wall at 2 m and a red patch at 1 m, centred on x = 0.25, y = 0.125. Depth is in
// tenths of a millimetre, and mirrored; colour is not mirrored.
#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#define XN_NEW(type, ...) new type(__VA_ARGS__)
#define XN_DELETE(pointer) delete pointer
#include <Driver/OniDriverAPI.h>

using namespace oni::driver;
using namespace std::chrono;

static OniVideoMode modes[] = {{ONI_PIXEL_FORMAT_DEPTH_100_UM, 64, 48, 30},
                               {ONI_PIXEL_FORMAT_DEPTH_100_UM, 32, 24, 60}};
static OniVideoMode colors[] = {{ONI_PIXEL_FORMAT_RGB888, 64, 48, 30},
                                {ONI_PIXEL_FORMAT_RGB888, 32, 24, 60}};
static OniSensorInfo sensors[] = {{ONI_SENSOR_DEPTH, 2, modes}, {ONI_SENSOR_COLOR, 2, colors}};
static OniDeviceInfo info = {"standin", "sensepipe", "Stand-in", 0, 0};

static long plug() {  // the file's size, or -1
    struct stat file;
    return stat(getenv("STANDIN_PLUG"), &file) ? -1 : file.st_size;
}

template <class T>
static OniStatus give(T value, void* data, int* size) {
    memcpy(data, &value, *size = sizeof value);
    return ONI_STATUS_OK;
}

class Stream : public StreamBase {
    bool is_depth;
    OniVideoMode mode = is_depth ? modes[0] : colors[0];
    std::atomic<bool> running{false};
    std::thread thread;

    void send(int index) {
        OniFrame* frame = getServices().acquireFrame();
        int width = frame->width = mode.resolutionX, height = frame->height = mode.resolutionY;
        frame->videoMode = mode;
        frame->sensorType = is_depth ? ONI_SENSOR_DEPTH : ONI_SENSOR_COLOR;
        frame->stride = (is_depth ? 2 : 3) * width;
        frame->frameIndex = index;
        frame->timestamp = duration_cast<microseconds>(steady_clock::now().time_since_epoch()).count();
        for (int pixel = 0; pixel < width * height; pixel++) {
            double x = 0.5 - (pixel % width + 0.5) / width, y = 0.375 - (pixel / width + 0.5) / width;
            if (is_depth) x = -x;
            bool patch = x > 0.125 && x < 0.375 && y > 0 && y < 0.25;
            if (is_depth)
                static_cast<uint16_t*>(frame->data)[pixel] = patch ? 10000 : 20000;
            else
                static_cast<OniRGB888Pixel*>(frame->data)[pixel] = {uint8_t(255 * patch), 0, uint8_t(255 * !patch)};
        }
        raiseNewFrame(frame);
        getServices().releaseFrame(frame);
    }

public:
    explicit Stream(bool is_depth) : is_depth(is_depth) {}
    OniStatus start() override {
        running = true;
        thread = std::thread([this] {
            // As with a real camera, a stream that was unplugged stays dead.
            for (int index = 1; running && plug() >= 0; index++) {
                send(index);
                std::this_thread::sleep_for(milliseconds(1000 / mode.fps));
            }
        });
        return ONI_STATUS_OK;
    }
    void stop() override {
        if (running.exchange(false)) thread.join();
    }
    OniStatus setProperty(int id, const void* data, int size) override {
        if (id != ONI_STREAM_PROPERTY_VIDEO_MODE) return ONI_STATUS_NOT_SUPPORTED;
        memcpy(&mode, data, size);
        return ONI_STATUS_OK;
    }
    OniStatus getProperty(int id, void* data, int* size) override {
        switch (id) {
            case ONI_STREAM_PROPERTY_VIDEO_MODE: return give(mode, data, size);
            case ONI_STREAM_PROPERTY_MIRRORING: return give<OniBool>(is_depth, data, size);
            case ONI_STREAM_PROPERTY_HORIZONTAL_FOV: return give(0.9272952f, data, size);  // 2 atan(1/2)
            case ONI_STREAM_PROPERTY_VERTICAL_FOV: return give(0.7175413f, data, size);    // 2 atan(3/8)
            default: return ONI_STATUS_NOT_SUPPORTED;
        }
    }
};

class Device : public DeviceBase {
    OniStatus getSensorInfoList(OniSensorInfo** list, int* count) override {
        *list = sensors, *count = 2;
        return ONI_STATUS_OK;
    }
    StreamBase* createStream(OniSensorType type) override { return new Stream(type == ONI_SENSOR_DEPTH); }
    OniBool isImageRegistrationModeSupported(OniImageRegistrationMode) override { return TRUE; }
    OniStatus setProperty(int id, const void*, int) override {
        return id == ONI_DEVICE_PROPERTY_IMAGE_REGISTRATION ? ONI_STATUS_OK : ONI_STATUS_NOT_SUPPORTED;
    }
    void destroyStream(StreamBase* stream) override { delete stream; }
};

class Driver : public DriverBase {
    std::atomic<bool> running{true};
    std::thread watcher;
    bool attached = false;

    void look() {
        if (attached == (plug() >= 0)) return;
        attached = !attached;
        attached ? deviceConnected(&info) : deviceDisconnected(&info);
    }

public:
    using DriverBase::DriverBase;
    OniStatus initialize(DeviceConnectedCallback connected, DeviceDisconnectedCallback disconnected,
                         DeviceStateChangedCallback changed, void* cookie) override {
        DriverBase::initialize(connected, disconnected, changed, cookie);
        look();
        watcher = std::thread([this] {
            for (; running; look()) std::this_thread::sleep_for(milliseconds(10));
        });
        return ONI_STATUS_OK;
    }
    DeviceBase* deviceOpen(const char*, const char*) override {
        if (plug() == 0) return new Device;
        getServices().errorLoggerAppend("Could not open \"standin\": Failed to open the USB device!");
        return nullptr;
    }
    void deviceClose(DeviceBase* device) override { delete device; }
    void shutdown() override {
        running = false;
        watcher.join();
    }
};

ONI_EXPORT_DRIVER(Driver)
