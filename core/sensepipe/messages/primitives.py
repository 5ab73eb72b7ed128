"""Points and lines, which are seen but neither lit nor touched."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.messages.fields import as_array, check_color
from sensepipe.messages.visible import VisibleThing
from sensepipe.settings import Color


class Points(VisibleThing):
    """Dots, unlit, such as a point cloud.

    ```python
    Points(positions=np.float32([(0, 0, 0), (0, 0.1, 0)]), color="gold", size=4)
    ```
    """

    positions: NDArray[np.float32]
    """N by 3, in metres, in this thing's own frame."""
    colors: NDArray[np.uint8] | None = None
    """N by 3, sRGB from 0 to 255, in place of `color`."""
    color: Color = "white"
    """Of every dot, unless `colors` is given."""
    size: float = 2
    """The width of a dot, in pixels, however far off it is."""

    def __post_init__(self) -> None:
        VisibleThing.__post_init__(self)
        check_color(self, "color")
        shape = as_array(self, "positions", np.float32, (3,)).shape
        colors = shape if self.colors is None else as_array(self, "colors", np.uint8, (3,)).shape
        if shape[1:] != (3,) or colors != shape:
            raise ValueError("the positions and colors of Points are each N by 3")


class Lines(VisibleThing):
    """Straight lines, unlit and one pixel wide.

    ```python
    Lines(ends=np.float32([[(0, 0, 0), (1, 0, 0)], [(0, 0, 0), (0, 1, 0)]]), color="red")
    ```
    """

    ends: NDArray[np.float32]
    """N by 2 by 3: each line's two ends, in metres, in this thing's own frame."""
    color: Color = "white"
    """Of every line."""

    def __post_init__(self) -> None:
        VisibleThing.__post_init__(self)
        check_color(self, "color")
        if as_array(self, "ends", np.float32, (2, 3)).shape[1:] != (2, 3):
            raise ValueError("the ends of Lines are N by 2 by 3")
