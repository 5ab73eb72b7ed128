"""Random orders that depend on their seed alone.

They are made of SHA-256, since neither Python nor numpy promises that a shuffle stays the same
from one version to the next, and an order must outlive an upgrade between two parts of a sitting.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Seed = tuple[str | int, ...]


def draw(*seed: str | int) -> int:
    """A 256-bit number that is the same for the same seed."""
    return int.from_bytes(hashlib.sha256(json.dumps(seed).encode()).digest())


def shuffled(items: Sequence[T], *seed: str | int) -> list[T]:
    """Every order is as likely as any other."""
    return [items[index] for index in sorted(range(len(items)), key=lambda i: draw(*seed, i))]


def dealt(items: Sequence[T], count: int, *seed: str | int) -> list[T]:
    """That many, from one shuffled pass after another, so that each comes about as often."""
    passes = range(-(-count // len(items))) if count else ()
    return [item for number in passes for item in shuffled(items, *seed, number)][:count]


def generator(*seed: str | int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(draw(*seed)))


def balanced_order(count: int, number: int) -> list[int]:
    """The row of a balanced Latin square (a Williams design) for participant `number`, from 1.

    Over `count` participants, or twice as many if that is odd, each item is equally often in each
    place, and equally often straight after each other item.
    """
    row = (number - 1) % (count * (1 + count % 2))
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    order = [(item + row) % count for item in first]
    return order if row < count else order[::-1]


def number_in(participant: str) -> int | None:
    """The last number in a name: 7 for "P07" and for "lab2-07"."""
    numbers = re.findall(r"[0-9]+", participant)
    return int(numbers[-1]) if numbers else None
