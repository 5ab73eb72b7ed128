/* hidapi with one Oculus DK2, which is plugged in while the file DK2_STANDIN exists. That file
 * holds its 64-byte reports, and may grow. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct device_info { char *path; void *unread[15]; };
static struct device_info dk2 = {"0001:0002:00"};
static int reports;

static int is_plugged_in(void) { return access(getenv("DK2_STANDIN"), F_OK) == 0; }

struct device_info *hid_enumerate(unsigned short vendor, unsigned short product) {
    return vendor == 0x2833 && product == 0x0021 && is_plugged_in() ? &dk2 : NULL;
}

void *hid_open_path(const char *path) {
    reports = open(getenv("DK2_STANDIN"), O_RDWR);
    return reports < 0 ? NULL : &dk2;
}

int hid_read(void *device, unsigned char *data, size_t size) {
    return is_plugged_in() ? read(reports, data, 64) : -1;
}

int hid_get_feature_report(void *device, unsigned char *data, size_t size) {
    enum { CONFIG = 2, RANGE = 4, DISPLAY = 9 };
    if (data[0] == CONFIG) data[6] = 40; /* ten seconds between keep-alives */
    if (data[0] == DISPLAY) data[3] = 1; /* so its samples are in the headset's own axes */
    return data[0] == CONFIG ? 7 : data[0] == RANGE ? 8 : data[0] == DISPLAY ? 56 : -1;
}

int hid_send_feature_report(void *device, const unsigned char *data, size_t size) { return size; }
int hid_write(void *device, const unsigned char *data, size_t size) { return size; }
int hid_set_nonblocking(void *device, int on) { return 0; }
void hid_close(void *device) { close(reports); }
void hid_free_enumeration(struct device_info *devices) {}
int hid_exit(void) { return 0; }
