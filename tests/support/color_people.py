"""Colour pictures of people, with what is known of them, and known moves to make of them."""

import math
from functools import cache

import av
import cv2
import numpy as np

from sensepipe import ColorFrame, Intrinsics
from sensepipe.testing import Rig
from support.accuracy import play

# All of these labels are model-labelled, by looking at the frames.
EMPTY_ROOM = [(0, 58), (201, 225), (451, 500), (702, 743), (871, 919), (1202, 1232), (1361, 1393)]
"""The first and last frames of visitors.mp4 in which no part of anybody shows."""
AT_THE_TABLE = [(80, 180), (243, 430), (520, 680), (762, 850), (938, 1180), (1254, 1340)]
HANDS_UP = {
    "head": (340, 135),
    "left_shoulder": (405, 218),
    "right_shoulder": (277, 216),
    "left_elbow": (488, 284),
    "right_elbow": (203, 279),
    "left_wrist": (467, 194),
    "right_wrist": (217, 177),
    "left_hand": (462, 173),
    "right_hand": (223, 156),
}
"""Pixels in the still jaimez-hands-up."""
HAND_SHAPES = {
    "pinch": {"bird": [(26, 29), (35, 40)]},
    "fist": {"yes": [(18, 51)], "sorry": [(22, 52)]},
    "flat": {"thanks": [(17, 29)], "book": [(20, 80)], "walk": [(20, 50)]},
}
"""Frames of the sign clips in which the raised hands have that shape."""


def lens_of(pixels, focal=None):
    """By default, one whose longer side spans 60 degrees."""
    rows, columns = pixels.shape[:2]
    focal = focal or max(rows, columns) / 2 / math.tan(math.radians(30))
    return Intrinsics(fx=focal, fy=focal, cx=(columns - 1) / 2, cy=(rows - 1) / 2)


def color_frame(pixels, lens=None, **fields):
    pixels = np.ascontiguousarray(pixels)
    return ColorFrame(pixels=pixels, intrinsics=lens or lens_of(pixels), **fields)


@cache
def still(data, name):
    """One of the stills that have both depth and colour."""
    (frame,) = play(data / "depth/stills" / name)
    return frame


def color_of(frame):
    return color_frame(frame.color, frame.intrinsics)


def depth_at(frame, pixel):
    u, v = np.round(pixel).astype(int)
    patch = frame.depth[v - 3 : v + 4, u - 3 : u + 4]
    return np.median(patch[patch > 0]) * frame.scale


def video(data, name, numbers=None):
    """The frames of a clip, or those of them with these numbers."""
    with av.open(data / "video" / name) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if numbers is None or number in numbers:
                yield color_frame(frame.to_ndarray(format="rgb24"), time=frame.time)
            if numbers is not None and number >= max(numbers):
                return


def repeated(frame, count, rate=30):
    return timed([frame] * count, rate)


def timed(frames, rate=30):
    return [frame.replace(time=number / rate) for number, frame in enumerate(frames)]


def tracked(node, frames, **settings):
    """What track.bodies or track.hands finds in each frame."""
    port = node.removeprefix("track.")
    with Rig(node, **settings) as rig:
        found = []
        for frame in frames:
            rig.send("frame", frame)
            (message,) = rig.sent(port)
            found.append(getattr(message, port))
        return found


def warped(frame, homography):
    size = frame.pixels.shape[1::-1]
    pixels = cv2.warpPerspective(frame.pixels, homography, size, borderMode=cv2.BORDER_REPLICATE)
    return frame.replace(pixels=pixels)


def moved(frame, distance, shift):
    """As if all that is `distance` away had moved by `shift`, in the camera's frame."""
    return warped(frame, _through(frame, np.eye(3) + np.outer(shift, (0, 0, 1 / distance))))


def turned(frame, matrix):
    """As if the whole room had turned about the camera, which is exact at every distance."""
    return warped(frame, _through(frame, matrix))


def _through(frame, matrix):
    lens = frame.intrinsics
    to_pixels = np.array([[-lens.fx, 0, lens.cx], [0, -lens.fy, lens.cy], [0, 0, 1]])
    return to_pixels @ matrix @ np.linalg.inv(to_pixels)


def mirrored(frame):
    return color_frame(frame.pixels[:, ::-1], frame.intrinsics)


class Jumper:
    """The second visitor, made to crouch by shortening his legs, and to rise by moving him."""

    FRAME, HEADROOM = 300, 90
    HIPS_ROW, FEET_ROW, METRES_A_PIXEL = 225, 395, 1 / 250  # if he is 2.66 m away

    def __init__(self, data):
        (frame,) = video(data, "visitors.mp4", [self.FRAME])
        self._pixels = frame.pixels
        self._lens = frame.intrinsics.replace(cy=frame.intrinsics.cy + self.HEADROOM)

    def frame(self, lift):
        """With his hips so many metres above their standing height, or below."""
        rows = np.arange(-self.HEADROOM, len(self._pixels))
        up = lift / self.METRES_A_PIXEL
        shifts = np.interp(rows, (self.HIPS_ROW - up, self.FEET_ROW), (up, max(up, 0)))
        sources = (rows + shifts).round().astype(int).clip(0, len(self._pixels) - 1)
        return color_frame(self._pixels[sources], self._lens)


def jump_heights(height, dip=0.2, rate=30):
    """Stands for a third of a second, dips, pushes off, and flies until he is down again."""
    speed = math.sqrt(2 * 9.81 * height)
    push = 2 * dip / speed
    sinking = -dip * np.sin(np.linspace(0, math.pi / 2, round(0.3 * rate))) ** 2
    t = np.arange(1 / rate, push + 2 * speed / 9.81, 1 / rate) - push
    rising = np.where(t < 0, speed * t + speed / push * t**2 / 2, speed * t - 9.81 * t**2 / 2)
    return np.concatenate([np.zeros(rate // 3), sinking, rising])
