"""The bits of a `Pointer`'s buttons."""

LEFT, RIGHT, MIDDLE = 1, 2, 4
