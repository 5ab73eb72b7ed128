# One sound in the mixer: its source, its fades, and its path to each ear.

from libc.math cimport M_PI, fabs, sin
from libc.stdint cimport int64_t

cdef enum:
    BLOCK = 64  # frames that are mixed at a time
    HISTORY = 256  # frames, which hold the interaural delay at any rate up to 384 kHz

# What may change while it plays. GAIN, DELAY and TREBLE are each the left ear's, then the right's.
cdef enum:
    GAIN = 0
    DELAY = 2  # in frames
    TREBLE = 4  # the gain above the head shadow's corner
    CROSSFEED = 6  # 0 keeps a file's two channels apart, and 0.5 makes them one
    PITCH = 7  # a tone's, in turns a frame
    PARAMETERS = 8


cdef struct Source:
    const float* frames  # NULL for a tone
    int64_t frame_count
    int channels
    int64_t skip  # how far in it begins
    int64_t length  # at which it ends, counted with `skip`
    int64_t fade_in, fade_out


cdef struct Voice:
    Source source
    int64_t age  # frames since it began, with those skipped
    int64_t end  # the source's length, unless it is released sooner
    int64_t release  # the frames over which it then fades
    double phase
    double goal[PARAMETERS]
    double lead[PARAMETERS]
    double value[PARAMETERS]
    double bass[2]
    float history[2][HISTORY]


cdef inline double fade_gain(int64_t frames_in, int64_t fade) noexcept nogil:
    """It rises at once, so that an onset is sharp, and levels off smoothly."""
    if frames_in >= fade:
        return 1
    cdef double t = <double>frames_in / <double>fade
    return t * (2 - t)


cdef inline void release_voice(Voice* voice, int64_t frames) noexcept nogil:
    """End it within `frames`, unless it is about to end anyway."""
    if voice.age + frames < voice.end:
        voice.end, voice.release = voice.age + frames, frames


cdef inline bint has_ended(const Voice* voice) noexcept nogil:
    return voice.age >= voice.end + HISTORY  # the far ear lags


cdef inline double approach(double value, double goal, double share) noexcept nogil:
    return goal if fabs(goal - value) < 1e-9 else value + share * (goal - value)


cdef inline void mix_voice(
    Voice* voice, double* out, int first, double smoothing, double shadow
) noexcept nogil:
    """Add to a block of stereo frames, from its frame `first` on.

    Parameters follow their goals through two lags, a block at a time, and are ramped within the
    block. So a place that is sent in steps is heard to glide.
    """
    cdef double now[PARAMETERS]
    cdef double slope[PARAMETERS]
    cdef double dry[2]
    cdef const Source* source = &voice.source
    cdef int64_t index = 0, age = voice.age
    cdef int n, k, ear, whole
    cdef double envelope, near, far, heard

    for k in range(PARAMETERS):
        now[k] = voice.value[k]
        voice.lead[k] = approach(voice.lead[k], voice.goal[k], smoothing)
        voice.value[k] = approach(voice.value[k], voice.lead[k], smoothing)
        slope[k] = (voice.value[k] - now[k]) / <double>BLOCK
    if source.frames:
        index = age % source.frame_count

    for n in range(first, BLOCK):
        if age >= voice.end:
            dry[0] = dry[1] = envelope = 0
        else:
            envelope = fade_gain(age - source.skip + 1, source.fade_in)
            envelope *= fade_gain(source.length - age, source.fade_out)
            envelope *= fade_gain(voice.end - age, voice.release)
            if source.frames:
                dry[0] = source.frames[index * source.channels]
                dry[1] = source.frames[(index + 1) * source.channels - 1]
                index = index + 1 if index + 1 < source.frame_count else 0
            else:
                dry[0] = dry[1] = sin(2 * M_PI * voice.phase)
                voice.phase += now[PITCH]
                voice.phase -= voice.phase >= 1
        for ear in range(2):
            heard = envelope * (dry[ear] + now[CROSSFEED] * (dry[1 - ear] - dry[ear]))
            voice.history[ear][age & (HISTORY - 1)] = <float>heard
            whole = <int>now[DELAY + ear]
            near = voice.history[ear][(age - whole) & (HISTORY - 1)]
            far = voice.history[ear][(age - whole - 1) & (HISTORY - 1)]
            heard = near + (now[DELAY + ear] - whole) * (far - near)
            voice.bass[ear] += shadow * (heard - voice.bass[ear])
            heard += (now[TREBLE + ear] - 1) * (heard - voice.bass[ear])
            out[2 * n + ear] += now[GAIN + ear] * heard
        for k in range(PARAMETERS):
            now[k] += slope[k]
        age += 1
    voice.age = age
    for ear in range(2):
        if fabs(voice.bass[ear]) < 1e-20:  # or silence would decay into slow subnormal numbers
            voice.bass[ear] = 0
