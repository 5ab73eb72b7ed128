from numpy.typing import ArrayLike

from sensepipe.geometry import Floats

class Tree:
    """A bounding volume hierarchy over a mesh's triangles, for casting rays and for touch."""

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, bumps: object = None) -> None:
        """`bumps` is for the stylus's own use."""
    @property
    def address(self) -> int:
        """Of its C structure, for native code. It is valid while the tree lives."""
    def cast(self, starts: Floats, ways: Floats) -> Floats:
        """For each segment, the share of it before the first triangle. Infinite for a miss."""
