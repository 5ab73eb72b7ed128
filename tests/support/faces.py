"""Scores `track.face` on real pictures, and on some warped as a moving camera would see them."""

import math
from typing import NamedTuple

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from sensepipe import ColorFrame, Intrinsics
from sensepipe.testing import Rig
from support.accuracy import play

# Between the pupils in each colour picture, model-labelled.
STILLS = {"mazier-face": (172, 213), "jaimez-hands-up": (339, 131)}
# Where the signers' eyes stay: left, top, right and bottom. The skull is below, and others beside.
SIGNER_BOX = (250, 40, 400, 170)
# When nobody is in visitors.mp4, by its difference from the first frame.
CHANGED_LEVELS, CHANGED_SHARE = 40, 0.002

# The camera's moves: slides, in the face's distances, and turns, in degrees about its own axes.
SLIDES = {
    "right": ((-0.1, 0, 0), (0, 0, 0)),
    "far left": ((0.25, 0, 0), (0, 0, 0)),
    "up": ((0, 0.15, 0), (0, 0, 0)),
    "aslant": ((0.15, 0.15, 0), (0, 0, 0)),
    "back": ((0, 0, -0.3), (0, 0, 0)),
    "forward": ((0, 0.08, 0.2), (0, 0, 0)),
}
TURNS = {
    "pan": ((0, 0, 0), (0, 15, 0)),
    "pan back": ((0, 0, 0), (0, -8, 0)),
    "tilt": ((0, 0, 0), (-10, 0, 0)),
}
SWEEPS = [(1, 0), (-1, 0), (0, -1)]


def video(path, fov_deg=60):
    """Its frames, as from a webcam with that field of view."""
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            focal = frame.width / 2 / math.tan(math.radians(fov_deg) / 2)
            cx, cy = (frame.width - 1) / 2, (frame.height - 1) / 2
            lens = Intrinsics(fx=focal, fy=focal, cx=cx, cy=cy)
            pixels = frame.to_ndarray(format="rgb24")
            yield ColorFrame(time=frame.time, pixels=pixels, intrinsics=lens)


def still(data, name):
    """A still's colour alone, and the point between its eyes by its depth."""
    (frame,) = play(data / "depth/stills" / name)
    u, v = STILLS[name]
    truth = frame.intrinsics.point(u, v, frame.depth[v, u] * frame.scale)
    return ColorFrame(pixels=np.array(frame.color), intrinsics=frame.intrinsics), truth


def padded(frame, width=640):
    """In a wider picture, where there is room to move."""
    bar = max(0, width - frame.pixels.shape[1]) // 2
    pixels = cv2.copyMakeBorder(frame.pixels, 0, 0, bar, bar, cv2.BORDER_REPLICATE)
    return frame.replace(
        pixels=pixels, intrinsics=frame.intrinsics.replace(cx=frame.intrinsics.cx + bar)
    )


def at_30_hz(frames):
    return (frame.replace(time=index / 30) for index, frame in enumerate(frames))


def poses_in(frames, **settings):
    """One for each frame."""
    with Rig("track.face", **settings) as rig:
        poses = rig.sent("pose")[:0]
        for frame in frames:
            rig.send("frame", frame)
            poses += rig.sent("pose")
        return poses


def largest_leap(poses):
    """From one frame to the next, once a face has been found."""
    first = next(index for index, pose in enumerate(poses) if pose.tracked)
    return np.linalg.norm(np.diff([p.position for p in poses[first:]], axis=0), axis=1).max()


class SignerScore(NamedTuple):
    frames: int
    on_signer: int
    elsewhere: int
    leap: float


def score_signer(frames):
    poses = poses_in(frames)
    pixels = [frames[0].intrinsics.pixel(pose.position) for pose in poses if pose.tracked]
    right = sum(bool(((p > SIGNER_BOX[:2]) & (p < SIGNER_BOX[2:])).all()) for p in pixels)
    return SignerScore(len(frames), right, len(pixels) - right, largest_leap(poses))


def seen_after(frame, slide, turn_deg):
    """The picture, taken as a flat card at a depth of 1, from a camera that has moved."""
    lens = frame.intrinsics
    project = np.array([[-lens.fx, 0, lens.cx], [0, -lens.fy, lens.cy], [0, 0, 1]])
    undo_turn = Rotation.from_rotvec(turn_deg, degrees=True).inv().as_matrix()
    warp = project @ undo_turn @ (np.eye(3) - np.outer(slide, [0, 0, 1])) @ np.linalg.inv(project)
    size = frame.pixels.shape[1::-1]
    pixels = cv2.warpPerspective(frame.pixels, warp, size, borderMode=cv2.BORDER_REPLICATE)
    return frame.replace(pixels=pixels)


def before_and_after(frame, slide, turn_deg):
    """The poses at rest on either side of a move that takes a third of a second."""
    shares = np.arange(1, 11) / 10
    moving = [seen_after(frame, s * np.array(slide), s * np.array(turn_deg)) for s in shares]
    poses = poses_in(at_30_hz([frame] * 10 + moving + moving[-1:] * 20))
    return poses[9], poses[-1]


def error_of_move(frame, slide, turn_deg):
    """How far the eye ends from where it should, as a share of how far it should have gone."""
    before, after = (pose.position for pose in before_and_after(frame, slide, turn_deg))
    turn = Rotation.from_rotvec(turn_deg, degrees=True)
    expected = turn.inv().apply(before - np.array(slide) * before[2])
    return math.dist(after, expected) / math.dist(before, expected)


def is_empty(frame, empty):
    changed = cv2.absdiff(frame.pixels, empty.pixels).max(axis=2) > CHANGED_LEVELS
    return changed.mean() < CHANGED_SHARE


def with_hand(frame, hand, center, height):
    """With a picture of a hand, which has an alpha channel, held over a pixel."""
    scale = height / len(hand)
    place = np.array(
        [[scale, 0, center[0] - scale * hand.shape[1] / 2], [0, scale, center[1] - height / 2]]
    )
    layer = cv2.warpAffine(hand, place, frame.pixels.shape[1::-1])
    alpha = (layer[..., 3] / 255).astype(np.float32)
    return frame.replace(
        pixels=cv2.blendLinear(layer[..., :3].copy(), frame.pixels, alpha, 1 - alpha)
    )


def real_hand(data):
    """An open hand, cut out of a still by its depth."""
    (frame,) = play(data / "depth/stills/jaimez-hands-up")
    region = np.s_[115:195, 200:258]
    depth = frame.depth[region].astype(int)
    alpha = 255 * (abs(depth - depth[44, 27]) < 80)
    return np.dstack([frame.color[region], alpha.astype(np.uint8)])


def hand_passing(frame, hand, direction, seconds):
    """A life-size hand, 15 cm before a still face, crosses its eyes from clear to clear."""
    eye = poses_in([frame])[0].position
    height = 0.21 * frame.intrinsics.fy / (eye[2] - 0.15)
    steps = np.linspace(-1, 1, round(30 * seconds))
    places = frame.intrinsics.pixel(eye) + np.outer(steps, direction) * height
    passing = [with_hand(frame, hand, place, height) for place in places]
    return list(at_30_hz([frame] * 10 + passing + [frame] * 10))
