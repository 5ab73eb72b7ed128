"""Reads a photo or a drawing as a viewer would show it."""

import io
import struct
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.platform import long_path

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PICTURE_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "TGA", "PPM")
_WHITE_IN_MODE = {"I": 65535, "F": 1}
DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    IndexError,
    struct.error,
    MemoryError,  # as a PNG's damaged length may ask for 4 GB
)
"""What Pillow's readers raise at a damaged file."""


def is_still_picture(file: str) -> bool:
    """Whether the file begins as a picture does, and is no animated GIF or PNG."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(long_path(file)) as image:
            if image.format in ("GIF", "PNG"):
                return not getattr(image, "is_animated", False)
            return image.format in (*_FORMATS, "MPO")  # a phone's JPEG, with a second picture
    except Image.DecompressionBombError:
        return True
    except DECODING_ERRORS:
        return False


def load_picture(file: str) -> NDArray[np.uint8]:
    """Rows of sRGB from the top, with a fourth byte if any is transparent. Raises BadFile."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = f"is past the limit of {MAX_PICTURE_PIXELS // 10**6} million pixels."
    Image.init()
    formats = [name for name in _FORMATS if name in Image.OPEN]
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(long_path(file), formats=formats) as image,
        ):
            if image.width * image.height > MAX_PICTURE_PIXELS:
                raise BadFile(file, too_large)
            ImageOps.exif_transpose(image, in_place=True)
            return _as_srgb(image)
    except Image.DecompressionBombError:
        raise BadFile(file, too_large) from None
    except UnidentifiedImageError:
        raise BadFile(file, f"is not a picture of these kinds: {', '.join(formats)}.") from None
    except DECODING_ERRORS as error:
        reason = getattr(error, "strerror", None) or str(error) or "it is damaged or too large"
        raise BadFile(file, f"cannot be read as a picture: {reason}.") from None


def _as_srgb(image: "Image") -> NDArray[np.uint8]:
    if white := _WHITE_IN_MODE.get(image.mode[0]):  # deep greys, which `convert` would clip
        levels = np.asarray(image)
        grey = np.rint(np.nan_to_num(levels * np.float32(255 / white)).clip(0, 255))
        channels = [grey.astype(np.uint8)] * 3
        if (clear := image.info.get("transparency")) is not None:
            channels.append((levels != clear) * np.uint8(255))
        return np.dstack(channels)
    profile = image.info.get("icc_profile")
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
    if profile:
        from PIL import ImageCms

        source = image if image.mode in ("CMYK", "L") else image.convert("RGB")
        with suppress(ImageCms.PyCMSError):  # browsers, too, pass over a damaged profile
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                source, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    colors = np.asarray(image.convert("RGB"))
    return colors if alpha is None or alpha.min() == 255 else np.dstack([colors, alpha])
