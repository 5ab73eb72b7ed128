"""Makes sound files with FFmpeg, and reads what `sound.out` wrote with Python's own reader."""

import wave

import av
import numpy as np

RATE = 48_000
CODECS = {"wav": "pcm_s24le", "flac": "flac", "ogg": "vorbis", "mp3": "mp3"}


def sine(hertz, seconds, rate=44_100):
    """In stereo, and half as loud on the right."""
    return np.outer(
        np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate), [0.5, 0.25]
    )


def encode(path, frames, codec="pcm_f32le", rate=44_100):
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[frames.shape[1]]
    with path.open("wb") as file, av.open(file, "w", path.suffix[1:]) as container:
        stream = container.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.float32(frames).reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def read_wav(path):
    with wave.open(str(path)) as file:
        assert file.getparams()[:3] == (2, 2, RATE)
        data = file.readframes(file.getnframes())
        assert len(data) == 4 * file.getnframes()
    return np.frombuffer(data, "<i2").reshape(-1, 2) / 32767


def onsets(channel, quiet=480):
    """The indices at which sound follows so many samples of silence."""
    loud = np.flatnonzero(channel)
    return loud[np.diff(loud, prepend=-quiet - 1) > quiet]


def fit_sine(channel, hertz):
    """The complex amplitude of the nearest sine of that pitch, and the most that is left over."""
    angles = 2 * np.pi * hertz * np.arange(len(channel)) / RATE
    basis = np.column_stack([np.sin(angles), np.cos(angles)])
    parts = np.linalg.lstsq(basis, channel)[0]
    return complex(*parts), abs(channel - basis @ parts).max()
