// A Kinect 2 in dim light, at 15 Hz, with the habits of libfreenect2's OpenNI2 driver (src/openni2).
#include "openni_standin.h"

static OniVideoMode depths[] = {{ONI_PIXEL_FORMAT_DEPTH_1_MM, 640, 480, 30}, {ONI_PIXEL_FORMAT_DEPTH_1_MM, 512, 424, 30}};
static OniVideoMode colors[] = {{ONI_PIXEL_FORMAT_RGB888, 1920, 1080, 30}, {ONI_PIXEL_FORMAT_RGB888, 512, 424, 30}};
static OniSensorInfo sensors[] = {{ONI_SENSOR_DEPTH, 2, depths}, {ONI_SENSOR_COLOR, 2, colors}};
static OniDeviceInfo info = {"freenect2://0?serial=1", "Microsoft", "Kinect", 0, 0};

class Device;

struct Stream : StreamBase {
    Device& device;
    bool is_depth;
    OniVideoMode mode = is_depth ? depths[0] : colors[0];
    OniBool mirroring = FALSE;
    std::atomic<bool> running{false};

    Stream(Device& device, bool is_depth) : device(device), is_depth(is_depth) {}
    OniStatus start() override;
    void stop() override;
    void send(int index, bool registered) {
        if (!running) return;
        OniFrame* frame = getServices().acquireFrame();
        // The sensor's pictures are mirrored, so asking for a mirror undoes that.
        Lens infrared = {512, 424, 365.5, mirroring ? 255. : 256., 207, !mirroring};
        Lens color = {mode.resolutionX, mode.resolutionY, 1081, 959.5, 539.5, !mirroring};
        draw(frame, mode, is_depth || registered ? infrared : color);
        frame->frameIndex = index, frame->timestamp = index * 33369;
        raiseNewFrame(frame);
        getServices().releaseFrame(frame);
    }
    OniStatus setProperty(int id, const void* data, int) override {
        if (id == ONI_STREAM_PROPERTY_MIRRORING) return mirroring = *static_cast<const OniBool*>(data), ONI_STATUS_OK;
        return id == ONI_STREAM_PROPERTY_VIDEO_MODE ? choose(mode, data, is_depth ? depths : colors) : ONI_STATUS_NOT_SUPPORTED;
    }
    OniStatus getProperty(int id, void* data, int* size) override {
        switch (id) {
            case ONI_STREAM_PROPERTY_VIDEO_MODE: return give(mode, data, size);
            case ONI_STREAM_PROPERTY_MIRRORING: return give(mirroring, data, size);
            case ONI_STREAM_PROPERTY_CROPPING: return give(OniCropping{}, data, size);
            case ONI_STREAM_PROPERTY_MAX_VALUE: return give(10000, data, size);
            // The Kinect 1's.
            case ONI_STREAM_PROPERTY_HORIZONTAL_FOV: return give<float>((is_depth ? 58.5 : 62) * M_PI / 180, data, size);
            case ONI_STREAM_PROPERTY_VERTICAL_FOV: return give<float>((is_depth ? 45.6 : 48.6) * M_PI / 180, data, size);
            default: return ONI_STATUS_NOT_SUPPORTED;
        }
    }
};

class Device : public DeviceBase {
    Stream depth{*this, true}, color{*this, false};
    std::atomic<bool> running{false}, registered{false};
    std::thread thread;

public:
    void start() {
        if (running.exchange(true)) return;
        thread = std::thread([this] {
            for (int index = 1; running; index++) {
                std::this_thread::sleep_for(microseconds(2 * 33369));
                if (plug() < 0) std::this_thread::sleep_for(hours(1));  // its wait has no timeout
                depth.send(index, registered), color.send(index, registered);
            }
        });
    }
    void stop() {
        if (running.exchange(false)) thread.join();
    }
    OniStatus getSensorInfoList(OniSensorInfo** list, int* count) override {
        *list = sensors, *count = 2;
        return ONI_STATUS_OK;
    }
    StreamBase* createStream(OniSensorType type) override { return type == ONI_SENSOR_DEPTH ? &depth : &color; }
    void destroyStream(StreamBase*) override {}
    OniBool isImageRegistrationModeSupported(OniImageRegistrationMode) override { return TRUE; }
    OniStatus setProperty(int id, const void* data, int) override {
        if (id != ONI_DEVICE_PROPERTY_IMAGE_REGISTRATION) return ONI_STATUS_NOT_SUPPORTED;
        registered = *static_cast<const int*>(data);
        if (registered) color.mode = colors[1];
        return ONI_STATUS_OK;
    }
};

OniStatus Stream::start() { return device.start(), running = true, ONI_STATUS_OK; }
void Stream::stop() { device.stop(), running = false; }

// It looks for cameras once, and lists each under three names, of which each closing forgets one.
class Driver : public DriverBase {
    int names = 3;

public:
    using DriverBase::DriverBase;
    OniStatus initialize(DeviceConnectedCallback connected, DeviceDisconnectedCallback disconnected,
                         DeviceStateChangedCallback changed, void* cookie) override {
        DriverBase::initialize(connected, disconnected, changed, cookie);
        if (plug() == 0) deviceConnected(&info);
        return ONI_STATUS_OK;
    }
    DeviceBase* deviceOpen(const char*, const char*) override { return names ? new Device : nullptr; }
    void deviceClose(DeviceBase* device) override { static_cast<Device*>(device)->stop(), names--; }
    void shutdown() override {}
};

ONI_EXPORT_DRIVER(Driver)
