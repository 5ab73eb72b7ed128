"""`webcam.camera`."""

from pathlib import Path
from typing import Annotated

from sensepipe import ColorFrame, Out, Placed, Source, between, external
from sensepipe_plugins.webcam.footage import open_footage
from sensepipe_plugins.webcam.lens import intrinsics_for


class Webcam(Source, Placed):
    """Plays a video or a picture, as a colour camera."""

    frame: Out[ColorFrame] = external()
    """Each picture, on the run's clock and with the camera's pose."""
    file: Path
    """A video to play, skipping nothing, or a picture to repeat."""
    loop: bool = False
    """Play a video again and again, rather than finish."""
    fov_deg: Annotated[float, between(5, 170, "degrees")] | None = None
    """The field of view, from left to right. By default the longer side spans 60 degrees."""

    def is_finite(self) -> bool:
        from sensepipe.assets import is_still_picture

        return not self.loop and not is_still_picture(str(self.file))

    def start(self) -> None:
        self._footage = open_footage(self.file)
        self._due = self.now

    def step(self) -> None:
        shot = self._footage.read()
        lens = intrinsics_for(shot.pixels.shape[1], len(shot.pixels), self.fov_deg)
        time = self.now if self.rate else self._due
        self.frame.send(
            ColorFrame(time=time, pixels=shot.pixels, intrinsics=lens, pose=self.placement)
        )
        self._due += shot.seconds
        if shot.is_last and not self.loop:
            self.finish()
        elif not self.rate:
            self.wake_at(self._due)

    def stop(self) -> None:
        self._footage.close()
