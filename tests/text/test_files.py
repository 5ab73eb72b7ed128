"""Pictures and videos that are named by their files."""

import socket
import struct
import sys
import threading
from fractions import Fraction

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from sensepipe import BadFile, BadPipeline, Picture, Scene, Video, pack, unpack
from sensepipe.assets import VideoFile, load_picture
from sensepipe.testing import Rig
from sensepipe_plugins.drawing.video_player import VideoPlayer
from support.canvas import Canvas, inked, number_of, write_video
from support.command import eventually

UNEVEN = [0, 100, 130, 500, 540, 900, 1000, 2600, 2700, 2800]


@pytest.fixture(scope="module")
def canvas():
    with Canvas((64, 64), background="#0000ff") as canvas:
        yield canvas


def shown(canvas, file):
    picture = canvas.draw(Picture(file=file, size=0.5, overlay=True))
    return inked((picture != (0, 0, 255)).any(axis=2), picture)


def test_a_photo_is_turned_as_its_exif_says(canvas, tmp_path):
    sensor = np.zeros((32, 64, 3), np.uint8)
    sensor[:16, :16] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # its first row is the right side, its first column the top
    Image.fromarray(sensor).save(tmp_path / "a.jpg", exif=exif)
    picture = shown(canvas, tmp_path / "a.jpg")
    assert picture.shape[:2] == (32, 16) and picture[3, 12, 0] > 240 and picture[3, 3, 0] < 15


@pytest.mark.parametrize(
    ("name", "mode", "color", "expected"),
    [
        ("a.png", "RGB", (128, 64, 32), (128, 64, 32)),
        ("a.png", "I;16", 0x8080, (128, 128, 128)),
        ("a.tif", "I;16B", 0x4040, (64, 64, 64)),
        ("a.tif", "F", 0.2, (51, 51, 51)),
        ("a.gif", "P", (10, 200, 30), (10, 200, 30)),
        ("a.tif", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("a.png", "RGBA", (255, 0, 0, 51), (51, 0, 204)),
        ("a.png", "LA", (0, 51), (0, 0, 204)),
    ],
)
def test_a_pictures_colour_is_exact(canvas, tmp_path, name, mode, color, expected):
    Image.new(mode, (4, 4), color).save(tmp_path / name)
    assert (shown(canvas, tmp_path / name) == expected).all()


def test_a_palettes_clear_colour_is_clear_and_leaves_no_fringe(canvas, tmp_path):
    image = Image.new("P", (2, 2), (0, 255, 0))
    image.putpixel((0, 0), (255, 0, 0))
    image.save(tmp_path / "a.png", transparency=0)
    picture = shown(canvas, tmp_path / "a.png")
    assert picture.max(axis=(0, 1))[:2].tolist() == [255, 0] and len(picture) < 28


def test_a_colour_profile_is_honoured(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")
    Image.new("RGB", (1, 1), (255, 0, 0)).save(tmp_path / "a.png", icc_profile=swapped)
    assert load_picture(str(tmp_path / "a.png"))[0, 0] == pytest.approx((0, 255, 0), abs=2)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "h264"),
        ("a.mkv", "h264"),
        ("a.webm", "vp9"),
        ("a.ts", "h264"),
        ("a.avi", "mpeg4"),
        ("a.gif", "gif"),
    ],
)
def test_any_moment_of_a_video_gives_its_frame(tmp_path, name, codec):
    times = UNEVEN if name in ("a.mp4", "a.mkv", "a.webm") else range(0, 2300, 100)
    video = VideoFile(str(write_video(tmp_path / name, times, codec)))
    for moment in [*np.random.default_rng(0).uniform(0, 3000, 12), 0, 9000]:
        expected = sum(time <= moment for time in times) - 1
        assert number_of(video.frame_at(moment / 1000).pixels) == expected
    assert video.duration == pytest.approx(times[-1] / 1000 + 0.1, abs=0.002)


@pytest.mark.wine
@pytest.mark.parametrize("loop", [False, True])
def test_a_video_goes_by_the_runs_clock(tmp_path, loop):
    times = [0, 100, 130, 300]
    file = write_video(tmp_path / "a.mkv", times)
    threads = set(threading.enumerate())
    with Canvas((16, 16)) as canvas:
        for step in range(50):
            start = 40 if step < 45 else 800  # it is started again
            moment = max(20 * (step + 1) - start, 0)  # when the frame is seen
            expected = sum(time <= (moment % 400 if loop else moment) for time in times) - 1
            video = Video(file=file, loop=loop, start_time=start / 1000, overlay=True)
            assert number_of(canvas.draw(video)) == expected, step
    assert set(threading.enumerate()) <= threads


def test_its_start_moves_with_a_message_to_another_clock():
    raw = pack(Scene(time=1, objects={"a": Video(file="a"), "b": Video(file="a", start_time=2)}))
    things = unpack(raw.replace(time=11), Scene).objects
    assert [thing.start_time for thing in things.values()] == [10, 12]


def test_in_real_time_a_slow_decoder_holds_up_no_frame(tmp_path, monkeypatch):
    may_decode, decode = threading.Event(), VideoFile.frame_at
    monkeypatch.setattr(VideoFile, "frame_at", lambda *call: may_decode.wait(60) and decode(*call))
    player = VideoPlayer(str(write_video(tmp_path / "a.mp4", UNEVEN)), False, print)
    assert player.frame(0, waits=False) is None
    may_decode.set()
    for seconds, number in [(2.65, 7), (0.52, 3), (0.55, 4), (60, 9)]:
        eventually(
            lambda s=seconds, n=number: (f := player.frame(s, False)) and number_of(f.pixels) == n
        )
    player.close(waits=True)


def test_a_phones_video_stands_up_and_its_sound_is_mentioned_once(tmp_path):
    import av

    def with_sound(movie, stream):
        sound = movie.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        movie.mux([*sound.encode(silence), *sound.encode()])

    sensor = np.full((16, 32, 3), 100, np.uint8)
    sensor[:8, :16] = 255
    file = write_video(tmp_path / "a.mp4", [0], pictures=[sensor], adjust=with_sound)
    # The track's matrix, as a phone writes it for a quarter turn clockwise.
    level, turned = (
        struct.pack(">9i", *(n << 16 for n in row), 0, 0, 1 << 30)
        for row in [(1, 0, 0, 0, 1, 0), (0, 1, 0, -1, 0, 0)]
    )
    before, track, after = file.read_bytes().partition(b"tkhd")
    file.write_bytes(before + track + after.replace(level, turned, 1))
    with Canvas((64, 64)) as canvas:
        for loop in (False, True):
            picture = canvas.draw(Video(file=file, size=0.5, loop=loop, overlay=True))[..., 0]
    picture = inked(picture > 0, picture)
    assert picture.shape == (32, 16) and picture[4, 12] > 240 and picture[4, 4] < 120
    assert canvas.said == [f"{file}: its sound is not played."]


def test_a_videos_pixels_need_not_be_square_or_opaque(canvas, tmp_path):
    def narrow(movie, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(1, 2)

    file = write_video(tmp_path / "a.mp4", [0], adjust=narrow)
    assert inked(canvas.draw(Video(file=file, size=0.5, overlay=True))[..., 0] > 0).shape == (
        32,
        32,
    )
    faint = np.full((16, 32, 4), (255, 0, 0, 51), np.uint8)
    file = write_video(tmp_path / "a.mov", [0], "qtrle", [faint])
    assert canvas.draw(Video(file=file, overlay=True))[32, 32].tolist() == [51, 0, 204]


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    file = write_video(
        tmp_path / "a.avi", [0], "mpeg4", adjust=lambda m, _: m.metadata.update(title="cafe")
    )
    file.write_bytes(file.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert number_of(VideoFile(str(file)).frame_at(0).pixels) == 0


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
)
def test_a_playlist_opens_nothing_else(tmp_path, name, playlist):
    write_video(tmp_path / "a.ts", [0, 100])
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in ("a.ts", f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            (tmp_path / name).write_text(playlist.format(target), "utf-8")
            with pytest.raises(BadFile, match="no video of these kinds"):
                VideoFile(str(tmp_path / name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_video_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(BadFile, match="pip install av"):
        VideoFile("a.mp4")


def test_the_check_names_every_bad_file_and_font(pipe):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save(
        cut := pipe.folder / "cut.png"
    )
    for file in (cut, write_video(pipe.folder / "cut.mp4", UNEVEN)):
        file.write_bytes(file.read_bytes()[:700])
    (pipe.folder / "huge.ppm").write_bytes(b"P5 10000 10000 255 ")
    (pipe.folder / "empty.ttf").touch()
    pipe.write(
        """
        [nodes.s]
        type = "scene.objects"
        objects.a = { picture = "cut.png" }
        objects.b = { picture = "huge.ppm" }
        objects.c = { picture = "p.toml" }
        objects.d = { video = "cut.mp4" }
        objects.e = { text = "a", font = "empty.ttf" }
        objects.f = { text = "a", font = "sans-serf" }
        objects.g = { text = "a", font = "gone.otf" }
        """
    )
    told = pipe("check", "p.toml", status=2).stderr
    for key, words in {
        "a.picture": "truncated",
        "b.picture": "80 million pixels",
        "c.picture": "is not a picture",
        "d.video": "is damaged",
        "e.font": "is not a TrueType",
        "f.font": "Did you mean sans-serif?",
        "g.font": "gone.otf",
    }.items():
        assert words in next(line for line in told.splitlines() if f"objects.{key}" in line)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"picture": "gone.png"}, 'there is no file or folder "gone.png"'),
        ({"video": __file__, "lop": True}, "Did you mean loop?"),
        ({"text": "a", "align": "centre"}, "Did you mean center?"),
    ],
)
def test_a_slip_in_an_entry_is_named(entry, words):
    with pytest.raises(BadPipeline) as caught:
        Rig("scene.objects", objects={"a": entry}).__enter__()
    assert words in str(caught.value)


EXHIBIT = """
[nodes.head]
type = "sim.head"

[nodes.camera]
type = "project.camera"

[nodes.things]
type = "scene.objects"
objects.poster = { picture = "a.png", size = 0.3, position = [-0.6, 0, 0], overlay = true }
objects.film = { video = "a.mp4", loop = true, overlay = true }

[nodes.window]
type = "render.window"
size = [40, 40]
rate = 10
in.views = "camera"
in.scene = "things"
"""
EYES = """
[nodes.eyes]
type = "mine:Eyes"
in.photos = "window.photos"
"""
EYES_CODE = """
class Eyes(Sink):
    photos: Queue[Photo]

    def step(self):
        for photo in self.photos:
            log("notes", photo.pixels[20, 8, 0], round(photo.pixels[20, 20, 0] / 10))
"""


def test_a_recording_holds_the_files_and_its_replay_shows_the_same_frame(pipe):
    Image.new("RGB", (2, 2), (200, 0, 0)).save(pipe.folder / "a.png")
    write_video(pipe.folder / "a.mp4", range(0, 400, 100))
    pipe.write(EXHIBIT)
    options = ("--headless", "--virtual-time", "--snapshot")
    pipe("run", "p.toml", *options, "live", "--for", 0.65, "--record", "r.mcap")
    for name in ("a.png", "a.mp4"):
        (pipe.folder / name).unlink()
    pipe("replay", "r.mcap", *options, "again")
    live, again = (
        np.asarray(Image.open(pipe.folder / f"{n}/window.png")) for n in ("live", "again")
    )
    assert (live == again).all() and number_of(again) == 3 and again[20, 8, 0] == 200


def test_a_watched_run_shows_files_as_they_are_saved(pipe):
    def save(red, grey):
        Image.new("RGB", (2, 2), (red, 0, 0)).save(pipe.folder / "a.png")
        write_video(pipe.folder / "a.mp4", [0], pictures=[np.full((16, 32, 3), grey, np.uint8)])

    save(200, 50)
    pipe.write(EXHIBIT + EYES, EYES_CODE)
    pipe.start("run", "p.toml", "--headless", "--watch")
    eventually(lambda: "200 5" in pipe.lines())
    save(100, 150)
    eventually(lambda: "100 15" in pipe.lines())
