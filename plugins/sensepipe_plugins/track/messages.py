"""What games need to know of people."""

from sensepipe import Body, Message


class Jump(Message):
    """Somebody has just left the floor."""

    id: int
    """Their body's."""
    strength: float
    """How far above their standing height they will rise, in metres: 0.1 is a hop, 0.4 a leap."""


class Player(Message):
    """The one person who is playing."""

    body: Body | None = None
    """None while they are not seen."""
    place: tuple[float, float] = (0, 0)
    """On the floor, from the spot: metres to their right, and backward. It holds while unseen."""
