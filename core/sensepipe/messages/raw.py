"""A message of any type, for nodes that carry messages without knowing them."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.records import Message


class Raw(Message):
    """Any message, as its schema and its bytes. A `Raw` port may be wired to any other."""

    schema: str
    """JSON that names the type and its fields."""
    data: NDArray[np.uint8]
    """The encoded message, which `unpack` reads."""
    sequence: int = 0
    """Its number on the output that it was read from, counting from 1."""
    sent: float = 0
    """When it was sent there."""
