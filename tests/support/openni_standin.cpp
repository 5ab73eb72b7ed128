// An OpenNI2 driver. If $STANDIN_PLUG is not empty, opening is refused as it is without permission.
// Built with -DXTION, it has the habits of Drivers/PS1080: it starts small and mirrored, registration
// moves the depth into the colour lens, and both streams report the infrared camera's field of view.
// Otherwise it reports the truth: depth is in tenths of a millimetre, and mirrored; colour is not.
#include "openni_standin.h"

static constexpr auto MM = ONI_PIXEL_FORMAT_DEPTH_1_MM, TENTHS = ONI_PIXEL_FORMAT_DEPTH_100_UM, RGB = ONI_PIXEL_FORMAT_RGB888;
#ifdef XTION
static OniVideoMode depths[] = {{MM, 320, 240, 30}, {TENTHS, 320, 240, 30}, {MM, 320, 240, 60}, {MM, 160, 120, 30},
                                {MM, 640, 480, 25}, {TENTHS, 640, 480, 30}, {MM, 640, 480, 30}};
static OniVideoMode colors[] = {{RGB, 320, 240, 30}, {RGB, 320, 240, 60}, {RGB, 640, 480, 30}, {RGB, 1280, 1024, 30}};
static OniDeviceInfo info = {"1d27/0601@1/2", "PrimeSense", "PS1080", 0x1d27, 0x0601};
static constexpr double DEPTH_FOCAL = 570.3 / 640, COLOR_FOCAL = 525. / 640;  // in widths
static constexpr bool MIRRORS_COLOR = true;
#else
static OniVideoMode depths[] = {{TENTHS, 64, 48, 30}, {TENTHS, 32, 24, 60}};
static OniVideoMode colors[] = {{RGB, 64, 48, 30}, {RGB, 32, 24, 60}};
static OniDeviceInfo info = {"standin", "sensepipe", "Stand-in", 0, 0};
static constexpr double DEPTH_FOCAL = 1, COLOR_FOCAL = 1;
static constexpr bool MIRRORS_COLOR = false;
#endif
static OniSensorInfo sensors[] = {{ONI_SENSOR_DEPTH, std::size(depths), depths}, {ONI_SENSOR_COLOR, std::size(colors), colors}};
static std::atomic<bool> registered;

class Stream : public StreamBase {
    bool is_depth;
    OniVideoMode mode = is_depth ? depths[0] : colors[0];
    std::atomic<bool> running{false};
    std::thread thread;

    void send(int index) {
        OniFrame* frame = getServices().acquireFrame();
        int width = mode.resolutionX, height = mode.resolutionY;
        double focal = width * (is_depth && !registered ? DEPTH_FOCAL : COLOR_FOCAL);
        draw(frame, mode, {width, height, focal, (width - 1) / 2., (height - 1) / 2., is_depth || MIRRORS_COLOR});
        frame->frameIndex = index;
        frame->timestamp = duration_cast<microseconds>(steady_clock::now().time_since_epoch()).count();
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
        return is_depth ? choose(mode, data, depths) : choose(mode, data, colors);
    }
    OniStatus getProperty(int id, void* data, int* size) override {
        switch (id) {
            case ONI_STREAM_PROPERTY_VIDEO_MODE: return give(mode, data, size);
            case ONI_STREAM_PROPERTY_MIRRORING: return give<OniBool>(is_depth || MIRRORS_COLOR, data, size);
            case ONI_STREAM_PROPERTY_HORIZONTAL_FOV: return give<float>(2 * atan(0.5 / DEPTH_FOCAL), data, size);
            case ONI_STREAM_PROPERTY_VERTICAL_FOV: return give<float>(2 * atan(0.375 / DEPTH_FOCAL), data, size);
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
    OniStatus setProperty(int id, const void* data, int) override {
        if (id != ONI_DEVICE_PROPERTY_IMAGE_REGISTRATION) return ONI_STATUS_NOT_SUPPORTED;
        registered = *static_cast<const int*>(data);
        return ONI_STATUS_OK;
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
        registered = false;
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
