"""A jointed hand. It lies palm down about its own origin, with its fingers along -z."""

import numpy as np

from sensepipe.geometry import Floats

# A right hand of 0.185 m, in metres from the wrist.
_KNUCKLES = np.array([(-21, 0, -88), (0, 0, -87), (18, 0, -82), (35, 0, -70)]) / 1000
_PHALANGES = np.array([(40, 24, 22), (45, 29, 24), (42, 27, 23), (33, 20, 20)]) / 1000
_SPREADS = np.radians([-8, 0, 8, 18])
_THUMB_ROOT = np.array([-22, -6, -20]) / 1000
# For an open hand, a pinch and a fist: the bend at each joint of the index finger and of the other
# three, and the places of the rest of the thumb.
_INDEX_BENDS = np.radians([(5, 5, 5), (42, 48, 25), (85, 100, 60)])
_OTHER_BENDS = np.radians([(5, 5, 5), (15, 25, 15), (85, 100, 60)])
_THUMBS = (
    np.array(
        [
            [(-50, -10, -42), (-70, -12, -66), (-86, -12, -88)],
            [(-38, -30, -44), (-34, -50, -73), (-28, -66, -100)],
            [(-40, -24, -46), (-30, -42, -70), (-8, -50, -80)],
        ]
    )
    / 1000
)
_PALM_MIDDLE = 0.6 * _KNUCKLES.mean(axis=0)


def hand_joints(pinch: float, grip: float, is_right: bool) -> Floats:
    """Rows in the order of `HAND_JOINTS`. `pinch` and `grip` add up to 1 at most."""
    mix = np.array([1 - pinch - grip, pinch, grip])
    bends = np.cumsum([mix @ _INDEX_BENDS, *[mix @ _OTHER_BENDS] * 3], axis=1)
    spreads = _SPREADS[:, None] * (1 - grip)
    ahead = np.cos(bends)
    ways = np.stack([ahead * np.sin(spreads), -np.sin(bends), -ahead * np.cos(spreads)], axis=-1)
    bones = np.concatenate([_KNUCKLES[:, None], ways * _PHALANGES[..., None]], axis=1)
    thumb = np.tensordot(mix, _THUMBS, 1)
    joints = np.vstack([np.zeros(3), _THUMB_ROOT, thumb, *bones.cumsum(axis=1)])
    return np.asarray((joints - _PALM_MIDDLE) * (1 if is_right else -1, 1, 1))
