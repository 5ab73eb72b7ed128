"""Draws a scene's text and pictures, which face the viewer."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from sensepipe import Picture, Text, View, rgb
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.drawing.gpu_mesh import upload_picture
from sensepipe_plugins.drawing.programs import program, set_uniforms

_LINE_PIXELS, _MARGIN_PIXELS = 64, 20
_LONGEST = 2000
_BACKING_OPACITY = 0.6


class Billboard(NamedTuple):
    thing: Text | Picture
    position: Floats
    """In the room, or on the picture."""
    content: Hashable
    """What its texture is made from."""

    @staticmethod
    def of(thing: Text | Picture, position: Floats) -> "Billboard":
        if isinstance(thing, Text):
            return Billboard(thing, position, thing.text)
        return Billboard(thing, position, (thing.pixels.shape, thing.pixels.tobytes()))


class BillboardDrawer:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx = ctx
        self._font = _font(0.8 * _LINE_PIXELS)
        self._quad = ctx.vertex_array(program(ctx, "quad", "billboard"), [])
        self._textures: dict[Hashable, moderngl.Texture] = {}

    def draw(self, billboards: Sequence[Billboard], view: View) -> None:
        """Overlays come last, and later ones cover earlier."""
        for unused in self._textures.keys() - {each.content for each in billboards}:
            self._textures.pop(unused).release()
        for thing, position, content in sorted(billboards, key=lambda each: each.thing.overlay):
            if content not in self._textures:
                pixels = self._typeset(thing.text) if isinstance(thing, Text) else thing.pixels
                texture = self._textures[content] = upload_picture(self._ctx, pixels)
                texture.repeat_x = texture.repeat_y = False
            if np.isfinite(position).all():
                self._draw(thing, position, self._textures[content], view)

    def _draw(
        self, thing: Text | Picture, position: Floats, texture: moderngl.Texture, view: View
    ) -> None:
        shader, pixels_high = self._quad.program, texture.height
        if isinstance(thing, Text):
            backing = (*rgb(thing.backing), _BACKING_OPACITY) if thing.backing else (0, 0, 0, 0)
            set_uniforms(shader, color=rgb(thing.color), backing=backing)
            pixels_high = _LINE_PIXELS
        width, height = (side * thing.size / pixels_high for side in texture.size)
        room_to_clip, middle, right, up = self._place(position, thing.overlay, view)
        origin = middle - (right * width + up * height) / 2
        corners = np.column_stack([origin, origin + right * width, origin + up * height])
        texture.use(0)
        is_text = isinstance(thing, Text)
        set_uniforms(shader, room_to_clip=room_to_clip, corners=corners, is_text=is_text)
        self._ctx.enable_only(moderngl.BLEND | (0 if thing.overlay else moderngl.DEPTH_TEST))
        self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _place(
        self, position: Floats, is_overlay: bool, view: View
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """A matrix; and before it, its middle, and a unit of its size rightward and up."""
        if not is_overlay:
            return view.projection @ view.view, position, view.view[0, :3], view.view[1, :3]
        if view.panel is not None:
            sideways, upward = view.panel[1:] - view.panel[0]
            x, y, _ = (position + 1) / 2
            middle = view.panel[0] + x * sideways + y * upward
            return view.projection @ view.view, middle, unit(sideways) * math.hypot(*upward), upward
        # A 3D screen stretches each eye's half, so its shape is not the viewport's.
        down, across = view.projection.diagonal()[:2] if view.eye else self._ctx.viewport[:1:-1]
        right, up = np.array([(2 * down / across, 0, 0), (0, 2, 0)])
        return np.eye(4), position * (1, 1, 0), right, up

    def _typeset(self, words: str) -> NDArray[np.uint8]:
        lines = words[:_LONGEST].split("\n")
        width = int(max(map(self._font.getlength, lines))) + 2 * _MARGIN_PIXELS
        image = Image.new("L", (width, _LINE_PIXELS * len(lines)))
        for number, line in enumerate(lines):
            middle = (width / 2, (number + 0.5) * _LINE_PIXELS)
            ImageDraw.Draw(image).text(middle, line, 255, self._font, anchor="mm")
        return np.asarray(image)


def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:
        return ImageFont.load_default(size)  # Pillow's own has only ASCII
