"""A warped display under `--edit-warp`, with its test patterns, handles and help."""

from collections import deque
from pathlib import Path

import moderngl
import numpy as np

from sensepipe import Frame, Key, Pointer, Renderer, Warp
from sensepipe.geometry import Floats
from sensepipe_plugins.displays.config import WindowConfig, WindowOpener
from sensepipe_plugins.displays.warp.autosave import Autosave, NeighborWatch
from sensepipe_plugins.displays.warp.display import WarpedDisplay
from sensepipe_plugins.displays.warp.editor import HIDE_KEY, WarpEditor
from sensepipe_plugins.displays.warp.overlay import paint
from sensepipe_plugins.displays.warp.warp_pass import Rectangle, shader_text, spare_unit
from sensepipe_plugins.drawing.programs import built_in, set_uniforms

_SQUARES_HIGH = 10


class EditingDisplay(WarpedDisplay):
    """While the editor is shown, the pipeline hears nothing from the mouse and the keys."""

    is_editing = True

    def __init__(
        self,
        renderer: Renderer,
        warp: Warp,
        config: WindowConfig,
        open_window: WindowOpener,
        file: Path,
    ) -> None:
        self._renderer, self._editor = renderer, WarpEditor(warp, renderer.size)
        self._autosave = Autosave(file, warp, renderer.say)
        self._neighbors = warp.blend and NeighborWatch(file, warp.blend)
        self._input: deque[Key | Pointer] = deque()
        self._takes_input, self._buttons = True, 0
        self._is_draft = False
        self._painted: object = None
        self._overlay: moderngl.Texture | None = None
        super().__init__(renderer, warp, config, open_window)
        cover = f"#version 330\n{built_in('cover.vert')}"
        program = self.ctx.program(cover, shader_text("overlay.frag"))
        set_uniforms(program, overlay=spare_unit(self.ctx, 0))
        self._cover = self.ctx.vertex_array(program, [])

    def begin(self) -> Frame:
        frame, editor, now = super().begin(), self._editor, self._renderer.now
        editor.size = self._size
        self._take_input()
        editor.repeat_keys(now)
        self._autosave.save(editor.settled, now)
        warp, is_draft = editor.warp, editor.warp != editor.settled
        if self._neighbors:
            warp = warp.changed(blend=self._neighbors.latest())
        if (warp, is_draft) != (self._warp, self._is_draft):
            self._warp, self._is_draft = warp, is_draft
            self._pass.set(warp, self._size, is_draft)
        self._repaint()
        return frame

    def close(self) -> None:
        try:
            self._take_input()
            self._autosave.finish(self._editor.warp)
        finally:
            super().close()

    def _take_input(self) -> None:
        while self._input:
            message = self._input.popleft()
            following = self._input[0] if self._input else None
            if not self._is_passing(message, following):
                self._editor.handle(message)

    def _is_passing(self, message: Key | Pointer, following: Key | Pointer | None) -> bool:
        """Whether it is a motion that the next overtakes. A mouse outruns the checks of a grid."""
        if not isinstance(message, Pointer):
            return False
        is_motion, self._buttons = message.buttons == self._buttons, message.buttons
        return is_motion and isinstance(following, Pointer) and following.buttons == message.buttons

    def _repaint(self) -> None:
        editor, texts = self._editor, (self._autosave.status, self._autosave.trouble)
        state = editor.warp, editor.size, editor.mode, editor.selected, editor.pattern
        if (painted := (state, editor.refusal, texts)) != self._painted:
            self._painted = painted
            if self._overlay:
                self._overlay.release()
            self._overlay = self.ctx.texture(editor.size, 4, paint(editor, *texts).tobytes())

    def _draw(self, part: Rectangle) -> None:
        editor = self._editor
        pattern, to_surface = editor.pattern * editor.is_shown, _to_squares(self._warp, self._size)
        self._pass.draw(self._target.texture, part, pattern=pattern, to_surface=to_surface)
        if editor.is_shown and self._overlay:
            self._overlay.use(spare_unit(self.ctx, 0))
            self._cover.render(vertices=3)

    def _filter_input(self, message: Key | Pointer) -> Key | Pointer | None:
        """On the thread of the window's input."""
        self._input.append(message)
        if isinstance(message, Key) and message.name == HIDE_KEY:
            self._takes_input ^= message.pressed
            return None
        return None if self._takes_input else super()._filter_input(message)


def _to_squares(warp: Warp, size: tuple[int, int]) -> Floats:
    """From shares of what is shown to the test grid, whose origin is the middle of the pictures."""
    left, bottom, width, height = warp.crop
    alone = (0, 0), (size[0] / width, 0), (0, size[1] / height)
    name = str(warp.renderer)
    places = warp.blend.places if warp.blend else {name: alone}
    corners, own = np.array(list(places.values())), np.array(places[name])
    middle = corners[:, 1:].mean(axis=(0, 1))
    square = np.linalg.norm(corners[0, 2] - corners[0, 0]) / _SQUARES_HIGH
    across, up = own[1:] - own[0]
    origin = own[0] + left * across + bottom * up - middle
    return np.asarray(np.column_stack([width * across, height * up, origin]) / square)
