"""A display that draws nothing, for renderers in virtual time."""

import numpy as np

from sensepipe import Frame

PERIOD = 1 / 60


class Paper:
    """A display as a released plugin has it, with no OpenGL."""

    ctx, rate = None, 60

    def __init__(self, renderer):
        self.renderer = renderer

    def begin(self):
        return Frame(self.renderer.now + PERIOD, (1, 1))

    def targets(self, views):
        return iter(views)

    def picture(self):
        return np.zeros((1, 1, 3), np.uint8)

    activate = present = close = lambda self: None
