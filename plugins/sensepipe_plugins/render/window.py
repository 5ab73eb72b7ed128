"""`render.window`."""

from typing import Any

import numpy as np

from sensepipe import In, Many, Renderer, Scene, View, Views, optional, rgb


class Window(Renderer):
    """Draws scenes, lit and with shadows, in a window, full screen, or headless.

    Escape, or closing the window, ends the run.
    """

    views: In[Views]
    """From a projector."""
    scene: Many[Scene] = optional()
    """One source, or a list."""

    def start(self) -> None:
        from sensepipe_plugins.render.painter import Painter

        self._painter = Painter(self.display.ctx, len(self.scene), self.say)
        self._lit_background = any(rgb(self.background))

    def warm_up(self) -> None:
        # Meshes load and shaders compile on first use, which would cost the first frames.
        for view in self.display.targets([View(view=np.eye(4), projection=np.eye(4))]):
            Window.draw(self, self.display.ctx, view)

    def draw(self, ctx: Any, view: View) -> None:
        scenes = [source.latest() for source in self.scene]
        self._painter.draw(scenes, view, self._lit_background)
