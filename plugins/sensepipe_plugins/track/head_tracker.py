"""Follows the heads in a stream of depth frames."""

from sensepipe import DepthFrame
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.association import Track, TrackManager
from sensepipe_plugins.track.heads import HeadFinder


class HeadTracker:
    """Tracking by detection: finds the heads in each frame, and gives them lasting ids."""

    def __init__(self) -> None:
        self._finder = HeadFinder()
        self._tracks = TrackManager()

    def in_view(self, frame: DepthFrame) -> list[Track]:
        """Their heads are in the camera's frame."""
        expected = self._tracks.expected(frame.time)
        detections = self._finder.find(DepthPicture(frame), frame.intrinsics, expected)
        return self._tracks.update(detections, frame.time)
