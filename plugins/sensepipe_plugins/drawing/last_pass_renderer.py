"""The base of scene renderers that take a `shader`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from sensepipe import In, Problem, ReloadedPath, Uniforms, UniformValue, View, optional
from sensepipe_plugins.drawing.scene_renderer import SceneRenderer

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.last_pass import LastPass


class LastPassRenderer(SceneRenderer):
    """A `SceneRenderer` whose picture, for each eye, may pass through a shader of the user's."""

    uniform_values: In[Uniforms] = optional()
    """Replaces some of `uniforms`, as the run goes on."""
    shader: ReloadedPath | None = None
    """A fragment shader's file, which reads `picture` at `uv`, and gives what is shown."""
    uniforms: dict[str, UniformValue] = {}
    """The shader's own values, by name."""

    _last_pass: "LastPass | None" = None
    _has_warned = False

    def check_settings(self) -> Iterator[Problem]:
        if self.shader or self.uniforms:
            from sensepipe.assets import shader_problems

            yield from shader_problems(self.shader, self.uniforms, "pass")

    def start(self) -> None:
        super().start()
        if self.shader:
            from sensepipe_plugins.drawing.last_pass import LastPass

            self._last_pass = LastPass(self, str(self.shader))

    def _around_view(self, view: View) -> AbstractContextManager[None]:
        if not self._last_pass:
            if not self._has_warned and self.uniform_values.latest():
                self._has_warned = True
                self.say("in.uniform_values does nothing without a `shader`.")
            return nullcontext()
        if view.eye != "right":  # both eyes must see the same moment
            news = self.uniform_values.latest()
            self._last_pass.update(self.uniforms | (news.values if news else {}))
        return self._last_pass.after(view, self.next_frame.time)
