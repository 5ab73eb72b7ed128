"""Follows the heads in a stream of depth frames."""

from sensepipe import DepthFrame
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.heads import HeadFinder
from sensepipe_plugins.track.roster import Roster, Track


class People:
    def __init__(self) -> None:
        self._finder = HeadFinder()
        self._roster = Roster()

    def in_view(self, frame: DepthFrame) -> list[Track]:
        """Their heads are in the camera's frame."""
        expected = self._roster.expected(frame.time)
        sightings = self._finder.find(DepthPicture(frame), frame.intrinsics, expected)
        return self._roster.update(sightings, frame.time)
