"""Draws a scene's text."""

import math
from collections.abc import Collection

import moderngl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sensepipe import Text, View, rgb
from sensepipe.geometry import unit
from sensepipe_plugins.render.programs import program, set_uniforms
from sensepipe_plugins.render.uploads import upload_picture

_LINE_PIXELS = 64
_LONGEST = 2000


class Lettering:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx = ctx
        self._font = _font(0.8 * _LINE_PIXELS)
        self._quad = ctx.vertex_array(program(ctx, "quad", "text"), [])
        self._textures: dict[str, moderngl.Texture] = {}

    def draw(self, texts: Collection[Text], view: View) -> None:
        for unused in self._textures.keys() - {text.text for text in texts}:
            self._textures.pop(unused).release()
        for text in sorted(texts, key=lambda text: text.overlay):
            self._draw(text, view)

    def _draw(self, text: Text, view: View) -> None:
        if text.text not in self._textures:
            self._textures[text.text] = self._typeset(text.text[:_LONGEST])
        texture = self._textures[text.text]
        width, height = np.multiply(texture.size, text.size / _LINE_PIXELS)
        if text.overlay and view.panel is not None:
            sideways, upward = view.panel[1:] - view.panel[0]
            x, y, _ = (text.position + 1) / 2
            room_to_clip = view.projection @ view.view
            middle = view.panel[0] + x * sideways + y * upward
            right, up = unit(sideways) * width * math.hypot(*upward), upward * height
        elif text.overlay:
            # A 3D screen stretches each eye's half, so its shape is not the viewport's.
            down, across = view.projection.diagonal()[:2] if view.eye else self._ctx.viewport[:1:-1]
            room_to_clip, middle = np.eye(4), text.position * (1, 1, 0)
            right, up = np.array([(2 * width * down / across, 0, 0), (0, 2 * height, 0)])
        else:
            room_to_clip, middle = view.projection @ view.view, text.position
            right, up = view.view[0, :3] * width, view.view[1, :3] * height
        origin = middle - (right + up) / 2
        corners = np.column_stack([origin, origin + right, origin + up])
        texture.use(0)
        set_uniforms(
            self._quad.program, room_to_clip=room_to_clip, corners=corners, color=rgb(text.color)
        )
        self._ctx.enable_only(moderngl.BLEND | (0 if text.overlay else moderngl.DEPTH_TEST))
        self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _typeset(self, words: str) -> moderngl.Texture:
        lines = words.split("\n")
        width = int(max(map(self._font.getlength, lines))) + 8
        image = Image.new("L", (width, _LINE_PIXELS * len(lines)))
        for number, line in enumerate(lines):
            middle = (width / 2, (number + 0.5) * _LINE_PIXELS)
            ImageDraw.Draw(image).text(middle, line, 255, self._font, anchor="mm")
        texture = upload_picture(self._ctx, np.asarray(image))
        texture.repeat_x = texture.repeat_y = False
        return texture


def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:
        return ImageFont.load_default(size)  # Pillow's own has only ASCII
