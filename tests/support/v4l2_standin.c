/* USB webcams as Linux's uvcvideo shows them, for LD_PRELOAD. Written from linux/videodev2.h and
   the kernel's "Streaming I/O (Memory Mapping)".

   $V4L2_STANDIN stands for / in /dev/video* and /sys/class/video4linux. A device is a file there
   that begins with a `struct panel`, and whose later pages are its buffers. Deleting it unplugs
   it, and a lock on it is another program's stream. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define FAIL(code) (errno = (code), -1)
enum { BUFFERS = 8, FIRST_BUFFER = 1 << 20, BUFFER_BYTES = 1 << 22 };

struct mode { __u32 format, width, height, rate; };
struct panel {
    char card[32];
    struct mode modes[8], chosen;
    __u32 is_metadata, is_forbidden, is_stalled, damages_every, slowed_by, streams_begun;
    __u32 delay_us; /* from a frame's exposure until its buffer is full */
    __u32 picture_bytes;
    unsigned char picture[FIRST_BUFFER - 4096];
};
static struct stream {
    struct panel *panel;
    int is_on;
    double next_full;
    __u32 sequence;
    /* A ring of queued buffers: the full ones, and then the empty. */
    unsigned taken, filled, queued;
    struct v4l2_buffer ring[BUFFERS];
} streams[1024];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static int begins(const char *path, const char *start) { return !strncmp(path, start, strlen(start)); }

static const char *moved(const char *path, char *to) {
    if (!begins(path, "/dev/video") && !begins(path, "/sys/class/video4linux")) return path;
    snprintf(to, PATH_MAX, "%s%s", getenv("V4L2_STANDIN"), path);
    return to;
}

DIR *opendir(const char *path) { return REAL(opendir)(moved(path, (char[PATH_MAX]){0})); }
int stat64(const char *path, struct stat64 *to) { return REAL(stat64)(moved(path, (char[PATH_MAX]){0}), to); }

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int is_device = begins(path, "/dev/video");
    if (is_device) flags = (flags & ~O_ACCMODE) | O_RDWR;
    int file = REAL(open64)(moved(path, (char[PATH_MAX]){0}), flags, va_arg(rest, int));
    va_end(rest);
    if (file < 0 || !is_device) return file;
    struct panel *panel = mmap(NULL, sizeof *panel, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    streams[file] = (struct stream){panel};
    return panel->is_forbidden ? (close(file), FAIL(EACCES)) : file;
}

int open(const char *path, int flags, ...) __attribute__((alias("open64")));

int close(int file) {
    if (file >= 0 && file < 1024 && streams[file].panel) {
        munmap(streams[file].panel, sizeof(struct panel));
        streams[file].panel = NULL;
    }
    return REAL(close)(file);
}

/* The index-th mode that matches `like` in its first `same` fields, and is new in its first `new`. */
static struct mode *nth(struct panel *panel, struct mode like, int same, int new, __u32 index) {
    for (struct mode *mode = panel->modes; mode < panel->modes + 8 && mode->format; mode++) {
        int is_new = mode == panel->modes || memcmp(mode, mode - 1, 4 * new);
        if (is_new && !memcmp(mode, &like, 4 * same) && !index--) return mode;
    }
    return NULL;
}

/* Catch up with the sensor. A frame that finds no empty buffer is lost. */
static void film(int file, struct stream *stream) {
    struct panel *panel = stream->panel;
    double period = (1.0 + panel->slowed_by) / panel->chosen.rate;
    for (; stream->next_full <= now(); stream->next_full += period, stream->sequence++) {
        if (stream->filled == stream->queued || panel->is_stalled) continue;
        struct v4l2_buffer *buffer = &stream->ring[stream->filled++ % BUFFERS];
        long long exposed = stream->next_full * 1e6 - panel->delay_us;
        buffer->timestamp = (struct timeval){exposed / 1000000, exposed % 1000000};
        buffer->sequence = stream->sequence;
        buffer->flags = V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC | V4L2_BUF_FLAG_TSTAMP_SRC_SOE;
        if (panel->damages_every && stream->sequence % panel->damages_every == 1)
            buffer->flags |= V4L2_BUF_FLAG_ERROR;
        off_t offset = FIRST_BUFFER + buffer->index * BUFFER_BYTES;
        buffer->bytesused = pwrite(file, panel->picture, panel->picture_bytes, offset);
    }
}

static int answer(int file, struct stream *stream, __u32 request, void *argument) {
    struct panel *panel = stream->panel;
    struct mode *mode;
    switch (request) {
    case VIDIOC_QUERYCAP: {
        struct v4l2_capability *able = memset(argument, 0, sizeof *able);
        memcpy(able->card, panel->card, 31);
        able->device_caps = V4L2_CAP_STREAMING | (panel->is_metadata ? V4L2_CAP_META_CAPTURE : V4L2_CAP_VIDEO_CAPTURE);
        able->capabilities = V4L2_CAP_STREAMING | V4L2_CAP_META_CAPTURE | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_DEVICE_CAPS;
        return 0;
    }
    case VIDIOC_G_INPUT: return *(int *)argument = 0;
    case VIDIOC_S_INPUT: return 0;
    case VIDIOC_ENUMINPUT: return ((struct v4l2_input *)argument)->std = 0;
    case VIDIOC_ENUMSTD: return FAIL(ENODATA);
    case VIDIOC_ENUM_FMT: {
        struct v4l2_fmtdesc *format = argument;
        if (format->type != V4L2_BUF_TYPE_VIDEO_CAPTURE) return FAIL(EINVAL);
        if (!(mode = nth(panel, (struct mode){0}, 0, 1, format->index))) return FAIL(EINVAL);
        format->pixelformat = mode->format;
        return 0;
    }
    case VIDIOC_ENUM_FRAMESIZES: {
        struct v4l2_frmsizeenum *size = argument;
        if (!(mode = nth(panel, (struct mode){size->pixel_format}, 1, 3, size->index))) return FAIL(EINVAL);
        size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        size->discrete = (struct v4l2_frmsize_discrete){mode->width, mode->height};
        return 0;
    }
    case VIDIOC_ENUM_FRAMEINTERVALS: {
        struct v4l2_frmivalenum *gap = argument;
        struct mode like = {gap->pixel_format, gap->width, gap->height};
        if (!(mode = nth(panel, like, 3, 4, gap->index))) return FAIL(EINVAL);
        gap->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        gap->discrete = (struct v4l2_fract){1, mode->rate};
        return 0;
    }
    case VIDIOC_S_FMT: {
        struct v4l2_pix_format *pix = &((struct v4l2_format *)argument)->fmt.pix;
        if (flock(file, LOCK_EX | LOCK_NB)) return FAIL(EBUSY);
        mode = nth(panel, (struct mode){pix->pixelformat, pix->width, pix->height}, 3, 4, 0);
        panel->chosen = mode ? *mode : panel->modes[0];
        *pix = (struct v4l2_pix_format){panel->chosen.width, panel->chosen.height, panel->chosen.format, V4L2_FIELD_NONE};
        return 0;
    }
    case VIDIOC_S_PARM:
    case VIDIOC_G_PARM: {
        struct v4l2_captureparm *capture = &((struct v4l2_streamparm *)argument)->parm.capture;
        if (request == VIDIOC_S_PARM) panel->chosen.rate = capture->timeperframe.denominator / capture->timeperframe.numerator;
        *capture = (struct v4l2_captureparm){V4L2_CAP_TIMEPERFRAME, 0, {1, panel->chosen.rate}};
        return 0;
    }
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return ftruncate(file, FIRST_BUFFER + BUFFERS * BUFFER_BYTES);
    case VIDIOC_QUERYBUF: {
        struct v4l2_buffer *buffer = argument;
        buffer->length = BUFFER_BYTES;
        buffer->m.offset = FIRST_BUFFER + buffer->index * BUFFER_BYTES;
        return 0;
    }
    case VIDIOC_QBUF:
        if (stream->is_on) film(file, stream);
        stream->ring[stream->queued++ % BUFFERS] = *(struct v4l2_buffer *)argument;
        return 0;
    case VIDIOC_STREAMON:
        panel->streams_begun++;
        stream->is_on = 1;
        stream->next_full = now() + 0.05;
        return 0;
    case VIDIOC_STREAMOFF: return stream->is_on = 0;
    case VIDIOC_DQBUF:
        if (!stream->is_on) return FAIL(EINVAL);
        while (film(file, stream), stream->taken == stream->filled) {
            if (fcntl(file, F_GETFL) & O_NONBLOCK) return FAIL(EAGAIN);
            usleep(1000);
        }
        *(struct v4l2_buffer *)argument = stream->ring[stream->taken++ % BUFFERS];
        return 0;
    }
    return FAIL(ENOTTY);
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (file < 0 || file >= 1024 || !streams[file].panel) return REAL(ioctl)(file, request, argument);
    struct stat facts;
    fstat(file, &facts);
    return facts.st_nlink ? answer(file, &streams[file], request, argument) : FAIL(ENODEV);
}
