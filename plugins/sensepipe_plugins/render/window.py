"""`render.window`."""

from typing import Any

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

        self._painter = Painter(self.display.ctx, self.say)
        self._lit_background = any(rgb(self.background))

    def draw(self, ctx: Any, view: View) -> None:
        scenes = [source.latest() for source in self.scene]
        self._painter.draw(scenes, view, self._lit_background)
