"""What the inspector and a phone show of a `ColorFrame`."""

import base64
import io

import numpy as np
from PIL import Image

from sensepipe import ColorFrame, Intrinsics, fields_in, kinds_in, pack
from sensepipe_plugins.inspector.pictures import jpeg_of, kind_among
from sensepipe_plugins.phone.protocol import encode_picture, pictures_in

PIXELS = np.zeros((480, 640, 3), np.uint8)
PIXELS[:, :320, 0] = 255
RED_AT_LEFT = ColorFrame(pixels=PIXELS, intrinsics=Intrinsics(fx=500, fy=500, cx=320, cy=240))


def is_red_at_left(jpeg):
    picture = np.asarray(Image.open(io.BytesIO(jpeg)))
    assert picture.shape[1] < 640
    return picture[0, 0, 0] > 200 > picture[0, -1, 0]


def test_the_inspector_shows_it_as_it_is_and_a_phone_as_a_mirror():
    raw = pack(RED_AT_LEFT)
    kind = kind_among(kinds_in(raw.schema))
    assert is_red_at_left(base64.b64decode(jpeg_of(kind, fields_in(raw))))
    assert pictures_in(RED_AT_LEFT) == ["color"]
    assert not is_red_at_left(encode_picture(RED_AT_LEFT, "color"))
