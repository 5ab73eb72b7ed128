"""Sound files, and entries in a pipeline."""

import numpy as np
import pytest

from sensepipe import BadFile, BadPipeline, Sound, Tone
from sensepipe.assets import load_sound
from sensepipe.testing import Rig
from support.sounds import CODECS, encode, fit_sine, sine

WAVS = ["pcm_u8", "pcm_s16le", "pcm_s32le", "pcm_f32le", "pcm_f64le", "pcm_mulaw"]


@pytest.mark.wine
@pytest.mark.parametrize(("suffix", "codec"), [*CODECS.items(), *(("wav", c) for c in WAVS)])
def test_each_format_begins_on_time_with_its_own_sides(tmp_path, suffix, codec):
    file = encode(tmp_path / f"a.{suffix}", sine(440, 0.5, 48_000), codec, 48_000)
    frames, rate = load_sound(str(file.rename(tmp_path / "Glöckchen 鈴.WAV")))
    assert rate == 48_000 and len(frames) == pytest.approx(24_000, abs=1024 * (suffix == "ogg"))
    heard = [fit_sine(channel, 440)[0] for channel in frames[4800:19200].T]
    assert heard == pytest.approx([0.5, 0.25], abs=0.03)


@pytest.mark.parametrize(
    ("frames", "rate", "words"),
    [
        (np.zeros((10, 6)), 48_000, "6 channels"),
        (np.full((10, 1), np.nan), 48_000, "NaN"),
        (32768 * sine(440, 0.01), 44_100, "samples reach 1638.*full scale is 1"),
    ],
)
def test_a_file_that_cannot_be_played_is_refused(tmp_path, frames, rate, words):
    with pytest.raises(BadFile, match=words):
        load_sound(str(encode(tmp_path / "a.wav", frames, rate=rate)))


@pytest.mark.parametrize("suffix", ["ogg", "flac"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    file = encode(tmp_path / f"a.{suffix}", sine(440, 4), CODECS[suffix])
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 0xFF
    file.write_bytes(data)
    with pytest.raises(BadFile, match="damaged"):
        load_sound(str(file))


@pytest.mark.parametrize(("suffix", "codec"), [("wav", "pcm_s16le"), ("aiff", "pcm_s16be")])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix, codec):
    file = encode(tmp_path / f"a.{suffix}", sine(440, 0.5), codec)
    file.write_bytes(file.read_bytes()[:-1000])
    with pytest.raises(BadFile, match="cut short"):
        load_sound(str(file))


@pytest.mark.parametrize("size", [0x7FFF_F000, 0xFFFF_FFFF, 4 * 22_050 + 44])
def test_a_wav_whose_writer_did_not_know_its_size_is_read_whole(tmp_path, size):
    file = encode(tmp_path / "a.wav", sine(440, 0.5), "pcm_s16le")
    header, _, rest = file.read_bytes().partition(b"data")
    file.write_bytes(header + b"data" + size.to_bytes(4, "little") + rest[4:])
    assert len(load_sound(str(file)).frames) == 22_050


def test_entries_become_things(tmp_path):
    file = encode(tmp_path / "hum.wav", sine(100, 0.1))
    objects = {
        "fox": {"mesh": "box"},
        "hum": {"sound": str(file), "parent": "fox", "loop": True},
        "beep": {"tone": 880, "seconds": 0.1, "at": 1.0},
        "middle": {"tone": 880, "position": [0, 0, 0]},
    }
    with Rig("scene.objects", objects=objects) as rig:
        things = rig.sent("scene")[-1].objects
    assert things["hum"] == Sound(file=file, parent="fox", loop=True, at=0)
    assert things["beep"] == Tone(frequency=880, seconds=0.1, at=1)
    assert [things[name].is_spatial() for name in ("hum", "beep", "middle")] == [True, False, True]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"tone": 880, "second": 1}, "Did you mean seconds"),
        ({"tone": 880_000}, "from 10 to 20000 Hz"),
        ({"sound": "gone.ogg"}, 'no file or folder "gone.ogg"'),
        ({"sound": __file__}, "objects.a.sound: .*is not a WAV, AIFF, FLAC, Ogg or MP3"),
    ],
)
def test_the_check_names_a_fault(entry, words):
    with pytest.raises(BadPipeline, match=words):
        Rig("scene.objects", objects={"a": entry})
