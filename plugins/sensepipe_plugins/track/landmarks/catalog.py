"""Which models there are, and how to know each. They are Google's, under Apache-2.0."""

import hashlib
from typing import IO, NamedTuple

PACKAGE, VERSION = "mediapipe", "0.10.21"
"""The last release whose wheels hold the models."""
WHEEL_MEGABYTES = 36
LICENCE = "Apache-2.0"


class ModelFile(NamedTuple):
    """One `.tflite` file in the wheel."""

    module: str
    """Its folder under `mediapipe/modules`."""
    size: int
    sha256: str

    def read_from(self, stream: IO[bytes]) -> bytes | None:
        """The stream's contents, if they are exactly this model."""
        contents = stream.read(self.size + 1)
        return contents if hashlib.sha256(contents).hexdigest() == self.sha256 else None


MODELS = {
    "face_detection_short_range": ModelFile(
        "face_detection",
        229_714,
        "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    ),
    "face_detection_full_range_sparse": ModelFile(
        "face_detection",
        676_746,
        "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    ),
    "face_landmark": ModelFile(
        "face_landmark",
        1_242_398,
        "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    ),
    "iris_landmark": ModelFile(
        "iris_landmark",
        2_640_568,
        "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
    ),
    "pose_detection": ModelFile(
        "pose_detection",
        2_959_046,
        "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    ),
    "pose_landmark_full": ModelFile(
        "pose_landmark",
        6_440_512,
        "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    ),
    "palm_detection_lite": ModelFile(
        "palm_detection",
        1_985_440,
        "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18",
    ),
    "palm_detection_full": ModelFile(
        "palm_detection",
        2_339_846,
        "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",
    ),
    "hand_landmark_lite": ModelFile(
        "hand_landmark",
        2_071_597,
        "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6",
    ),
    "hand_landmark_full": ModelFile(
        "hand_landmark",
        5_478_917,
        "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",
    ),
}
