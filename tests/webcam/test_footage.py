"""`webcam.camera` playing videos and pictures, and recordings of what it gives."""

import math
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from sensepipe import BadFile, BadPipeline, ColorFrame
from sensepipe.testing import Rig
from sensepipe_plugins.record import Recording
from support.mcaps import fields

RED_TOP_LEFT = np.full((48, 64, 3), 40, np.uint8)
RED_TOP_LEFT[:24, :32, 0] = 230


def write_video(path, times_ms, pictures=None, amend=lambda stream: None, **options):
    with av.open(str(path), "w", options=options) as movie:
        stream = movie.add_stream("libx264", width=64, height=48, options={"crf": "12"})
        stream.codec_context.time_base = Fraction(1, 1000)
        amend(stream)
        for index, time in enumerate(times_ms):
            pixels = RED_TOP_LEFT if pictures is None else pictures[index]
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())
    return path


def played(file, seconds=math.inf, **settings):
    with Rig("webcam.camera", file=str(file), **settings) as rig:
        rig.run(seconds)
        return rig.sent("frame"), rig


def red_corner(pixels):
    rows, columns = np.nonzero(pixels[..., 0] > 130)
    top, left = rows.mean() < len(pixels) / 2, columns.mean() < pixels.shape[1] / 2
    return f"{'top' if top else 'bottom'} {'left' if left else 'right'}"


@pytest.mark.wine
def test_a_video_of_uneven_rate_gives_every_frame_at_its_own_time(tmp_path):
    times = [0, 33, 66, 200, 210, 1900, 1933]
    greys = [np.full((48, 64, 3), 30 * index, np.uint8) for index in range(len(times))]
    video = write_video(tmp_path / "uneven.mp4", times, greys)
    frames, rig = played(video)
    assert [1000 * frame.time for frame in frames] == pytest.approx(times)
    assert [round(frame.pixels.mean() / 30) for frame in frames] == list(range(7))
    assert rig.finished
    assert not rig.said
    frames, rig = played(video, 1, loop=True, rate=10)
    assert [round(frame.pixels.mean() / 30) for frame in frames] == [*range(7), 0, 1, 2]


@pytest.mark.parametrize(
    ("degrees", "flip", "shape", "corner"),
    [
        (90, False, (64, 48), "bottom left"),
        (180, False, (48, 64), "bottom right"),
        (-90, False, (64, 48), "top right"),
        (0, True, (48, 64), "top right"),
        (90, True, (64, 48), "bottom right"),
    ],
)
def test_a_video_is_turned_as_its_metadata_says(tmp_path, degrees, flip, shape, corner):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=flip)

    (frame, _), _ = played(write_video(tmp_path / "turned.mp4", [0, 33], amend=turn))
    assert (frame.pixels.shape[:2], red_corner(frame.pixels)) == (shape, corner)


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    (frame, _), _ = played(write_video(tmp_path / "wide.mp4", [0, 33], amend=widen), fov_deg=90)
    assert frame.pixels.shape == (48, 96, 3)
    assert frame.intrinsics.pixel(np.array([1.0, 0, 1])) == pytest.approx([-0.5, 23.5])


@pytest.mark.parametrize(("name", "options"), [("a.mkv", {}), ("a.mp4", {"movflags": "faststart"})])
def test_a_video_that_is_cut_short_plays_what_it_has_and_says_so(tmp_path, name, options):
    noise = np.random.default_rng(0).integers(0, 255, (30, 48, 64, 3), np.uint8)
    video = write_video(tmp_path / name, range(0, 3000, 100), noise, **options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    frames, rig = played(video)
    assert 10 <= len(frames) <= 16
    assert "is cut short" in rig.said[0]


def test_a_video_whose_index_is_cut_off_names_the_cause(tmp_path):
    video = write_video(tmp_path / "a.mp4", range(0, 300, 30))
    video.write_bytes(video.read_bytes().partition(b"moov")[0])
    with pytest.raises(BadFile, match="cut short"):
        played(video)


@pytest.mark.parametrize("kind", ["exif.jpg", "grey.png", "deep.png", "alpha.png", "still.gif"])
def test_a_picture_of_any_kind_repeats_upright(tmp_path, kind):
    red, exif = RED_TOP_LEFT[..., 0], Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    pixels = {
        "exif.jpg": np.rot90(RED_TOP_LEFT),
        "deep.png": red * np.uint16(257),
        "alpha.png": np.dstack([0 * RED_TOP_LEFT, 255 - red]),
    }.get(kind, red)
    Image.fromarray(pixels).save(tmp_path / kind, **{"exif": exif} if "exif" in kind else {})
    frames, rig = played(tmp_path / kind, 0.11)
    assert [frame.pixels.shape for frame in frames] == [(48, 64, 3)] * 4
    assert abs(frames[-1].pixels[..., 0].astype(int) - red).mean() < 3
    assert not rig.finished


def test_settings_that_would_be_ignored_are_refused(tmp_path):
    with pytest.raises(BadPipeline, match="device: is for a camera"):
        Rig("webcam.camera", file=__file__, device=1)
    with pytest.raises(BadPipeline, match="loop: is for a file"):
        Rig("webcam.camera", loop=True)


def test_a_recording_is_compact_and_is_read_by_others_and_exported(pipe, data):
    video = data / "video/sign-yes.mkv"
    pipe.write(f'nodes.camera = {{ type = "webcam.camera", file = "{video.as_posix()}" }}')
    pipe.run("--virtual-time", "--for", "0.22", "--record", "r.mcap")
    sent, _ = played(video, 0.22)
    file = pipe.folder / "r.mcap"
    kept = list(Recording(file).messages("camera.frame", ColorFrame))
    assert file.stat().st_size < sum(frame.pixels.nbytes for frame in sent) / 10
    for before, after in zip(sent, kept, strict=True):
        assert (after.time, after.intrinsics) == (before.time, before.intrinsics)
        assert abs(after.pixels.astype(int) - before.pixels).mean() < 2
    assert np.array_equal(fields(file, "camera.frame")[0]["pixels"], kept[0].pixels)
    pipe("export", "r.mcap")
    pictures = sorted((pipe.folder / "r/camera.frame").glob("*.png"))
    assert np.array_equal(Image.open(pictures[len(kept) - 1]), kept[-1].pixels)
