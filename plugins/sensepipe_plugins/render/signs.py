"""Draws a scene's text and pictures, which face the viewer."""

import math
from collections.abc import Hashable, Sequence

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from sensepipe import Picture, Text, View, rgb
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.render.programs import program, set_uniforms
from sensepipe_plugins.render.uploads import upload_picture

Sign = Text | Picture

_LINE_PIXELS, _MARGIN_PIXELS = 64, 20
_LONGEST = 2000
_BACKING_OPACITY = 0.6


class Signs:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx = ctx
        self._font = _font(0.8 * _LINE_PIXELS)
        self._quad = ctx.vertex_array(program(ctx, "quad", "sign"), [])
        self._textures: dict[Hashable, moderngl.Texture] = {}

    def draw(self, signs: Sequence[Sign], view: View) -> None:
        """Overlays come last, and later ones cover earlier."""
        signs = sorted(signs, key=lambda sign: sign.overlay)
        looks = [_look(sign) for sign in signs]
        for unused in self._textures.keys() - looks:
            self._textures.pop(unused).release()
        for sign, look in zip(signs, looks, strict=True):
            if look not in self._textures:
                pixels = self._typeset(sign.text) if isinstance(sign, Text) else sign.pixels
                texture = self._textures[look] = upload_picture(self._ctx, pixels)
                texture.repeat_x = texture.repeat_y = False
            self._draw(sign, self._textures[look], view)

    def _draw(self, sign: Sign, texture: moderngl.Texture, view: View) -> None:
        shader, pixels_high = self._quad.program, texture.height
        if isinstance(sign, Text):
            backing = (*rgb(sign.backing), _BACKING_OPACITY) if sign.backing else (0, 0, 0, 0)
            set_uniforms(shader, color=rgb(sign.color), backing=backing)
            pixels_high = _LINE_PIXELS
        width, height = (side * sign.size / pixels_high for side in texture.size)
        room_to_clip, middle, right, up = self._place(sign, view)
        origin = middle - (right * width + up * height) / 2
        corners = np.column_stack([origin, origin + right * width, origin + up * height])
        texture.use(0)
        is_text = isinstance(sign, Text)
        set_uniforms(shader, room_to_clip=room_to_clip, corners=corners, is_text=is_text)
        self._ctx.enable_only(moderngl.BLEND | (0 if sign.overlay else moderngl.DEPTH_TEST))
        self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _place(self, sign: Sign, view: View) -> tuple[Floats, Floats, Floats, Floats]:
        """A matrix; and before it, the sign's middle, and a unit of its size rightward and up."""
        if not sign.overlay:
            return view.projection @ view.view, sign.position, view.view[0, :3], view.view[1, :3]
        if view.panel is not None:
            sideways, upward = view.panel[1:] - view.panel[0]
            x, y, _ = (sign.position + 1) / 2
            middle = view.panel[0] + x * sideways + y * upward
            return view.projection @ view.view, middle, unit(sideways) * math.hypot(*upward), upward
        # A 3D screen stretches each eye's half, so its shape is not the viewport's.
        down, across = view.projection.diagonal()[:2] if view.eye else self._ctx.viewport[:1:-1]
        right, up = np.array([(2 * down / across, 0, 0), (0, 2, 0)])
        return np.eye(4), sign.position * (1, 1, 0), right, up

    def _typeset(self, words: str) -> NDArray[np.uint8]:
        lines = words[:_LONGEST].split("\n")
        width = int(max(map(self._font.getlength, lines))) + 2 * _MARGIN_PIXELS
        image = Image.new("L", (width, _LINE_PIXELS * len(lines)))
        for number, line in enumerate(lines):
            middle = (width / 2, (number + 0.5) * _LINE_PIXELS)
            ImageDraw.Draw(image).text(middle, line, 255, self._font, anchor="mm")
        return np.asarray(image)


def _look(sign: Sign) -> Hashable:
    return sign.text if isinstance(sign, Text) else (sign.pixels.shape, sign.pixels.tobytes())


def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:
        return ImageFont.load_default(size)  # Pillow's own has only ASCII
