"""For the projectors that fit a scene to a real screen."""

from collections.abc import Callable

from sensepipe import In, Views
from sensepipe.geometry import Floats


class ScreenFinder:
    """Reads a screen's corners from views, and says once if they have none."""

    def __init__(self, views: In[Views], say: Callable[[str], None]) -> None:
        self._views, self._say, self._has_said = views, say, False

    def corners(self) -> Floats | None:
        """Its lower left, lower right and upper left."""
        if not (views := self._views.latest()) or not views.views:
            return None
        view = views.views[0]
        if view.screen is None and not (view.notice or self._has_said):
            self._has_said = True
            self._say("it shows nothing, as in.views tells of no screen. Wire a project.screen.")
        return view.screen
