"""Pictures, videos, sounds and fonts."""

import io
import struct
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from PIL import Image

import sensepipe as sp
from sensepipe import assets
from sensepipe.assets import load_sound, load_surface
from sensepipe.testing import Rig
from sensepipe_plugins.sound.clips import resampled
from support.fuzz.damage import damaged, one_damaged, saved
from support.gltf import Gltf
from support.sounds import CODECS, encode, sine

PIXELS = np.random.default_rng(0).integers(0, 255, (16, 32, 3), np.uint8)


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def clips():
    png = encoded(Image.fromarray(np.arange(600, dtype=np.uint16).reshape(20, 30)), "PNG")
    camera = b'{"fx": 575, "fy": 575, "cx": 15, "cy": 10, "scale": 0.001, "rate": 30}'
    files = {"clip/camera.json": camera, "clip/depth/0.png": png, "clip/depth/1.png": png}
    files["clip/depth.txt"] = b"# time file\n1305031102.16 depth/0.png\n1305031102.19 depth/1.png\n"
    Path("clip/depth").mkdir(parents=True)

    def attempt(rng):
        if one_damaged(files, rng) != "clip/depth.txt":
            Path("clip/depth.txt").unlink()
        with Rig("files.depth", folder="clip") as rig:
            rig.run(0.1)

    return attempt


def pictures():
    from PIL import ExifTags, ImageCms

    image, exif = Image.fromarray(PIXELS), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tagged = {"exif": exif.tobytes(), "icc_profile": profile}
    files = [encoded(image, kind, **tagged) for kind in ("PNG", "JPEG", "WEBP", "TIFF")]
    files += [encoded(image, kind) for kind in ("BMP", "GIF", "TGA", "PPM", "DDS")]
    files += [encoded(image.convert(mode), "TIFF") for mode in ("F", "I", "CMYK", "LA")]

    def attempt(rng):
        data = damaged(rng.choice(files), rng)
        if rng.random() < 0.3:
            textured = Gltf()
            load_surface(textured.textured(textured.texture(data)).save(Path("a.glb")))
        assets.is_still_picture(name := str(saved("picture", data)))
        assets.load_picture(name)

    return attempt


def panoramas():
    header = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 8\n"
    runs = bytes([2, 2, 0, 8, *[128 + 5, 200, 3, 1, 2, 3] * 3, 128 + 8, 129])
    files = [header + 4 * runs, header + bytes([90, 60, 30, 130]) * 32]

    def attempt(rng):
        light = assets.load_panorama(str(saved("a.hdr", damaged(rng.choice(files), rng))))
        assert np.isfinite(light).all()

    return attempt


def _movies():
    import av

    files = {}
    for kind in ("mp4", "matroska", "avi"):
        with av.open(file := io.BytesIO(), "w", kind) as movie:
            stream = movie.add_stream("mpeg4", width=32, height=16)
            for frame in [av.VideoFrame.from_ndarray(PIXELS, "rgb24") for _ in range(3)] + [None]:
                movie.mux(stream.encode(frame))
        files[f"a.{kind}"] = file.getvalue()
    second = {"save_all": True, "append_images": [Image.fromarray(~PIXELS)]}
    return files | {"a.gif": encoded(Image.fromarray(PIXELS), "GIF", **second)}


def videos():
    files = _movies()

    def attempt(rng):
        file = saved(name := rng.choice(list(files)), damaged(files[name], rng))
        with closing(assets.VideoFile(str(file))) as video:
            for seconds in (0, video.duration, 0.05):
                video.frame_at(seconds)

    return attempt


def footage():
    from sensepipe_plugins.record.format import RecordedMessage, entry_in, stored

    stills = {f"a.{kind}": encoded(Image.fromarray(PIXELS), kind) for kind in ("png", "jpeg")}
    files = _movies() | stills
    entry = stored(
        RecordedMessage(0, False, {"time": 0, "pixels": PIXELS}), sp.schema_of(sp.ColorFrame)
    )

    def attempt(rng):
        with suppress(ValueError):  # which a recording tells as damage
            entry_in(saved("entry", damaged(entry, rng)).read_bytes())
        file = saved(name := rng.choice(list(files)), damaged(files[name], rng))
        with Rig("webcam.camera", file=str(file)) as rig:
            rig.run(0.2)

    return attempt


def sounds():
    files = []
    for container, codec in CODECS.items():
        files.append(encode(Path(f"whole.{container}"), sine(440, 0.2), codec).read_bytes())

    def attempt(rng):
        path = saved("sound", damaged(rng.choice(files), rng))
        resampled(load_sound(str(path)), 48_000, loop=rng.random() < 0.5)

    return attempt


def fonts():
    import uharfbuzz as hb

    from support.canvas import Canvas, font_file

    def cut_down(name, text):
        """To the glyphs of the text, so that the damage falls on what is drawn."""
        wanted = hb.SubsetInput()
        wanted.unicode_set.update(set(map(ord, text)))
        return hb.subset(hb.Face(hb.Blob.from_file_path(font_file(name))), wanted).blob.data, text

    samples = [
        cut_down("DejaVuSans.ttf", "A fine café"),
        cut_down("Loma.otf", "สวัสดี A"),
        cut_down("NotoColorEmoji.ttf", "🐇"),
    ]

    def attempt(rng):
        data, text = rng.choice(samples)
        table = rng.randrange(int.from_bytes(data[4:6]))
        start, length = struct.unpack_from(">2I", data, 20 + 16 * table)
        within = damaged(data[start : start + length], rng)[:length]
        data = data[:start] + within + data[start + len(within) :]
        file = saved(f"{rng.random()}.ttf", damaged(data, rng) if rng.random() < 0.2 else data)
        thing = sp.Text(text=text, font=file.name, size=0.3, overlay=rng.random() < 0.5)
        assets.load_font(file.name)
        with Canvas((64, 64)) as canvas:
            canvas.draw(thing)

    return attempt
