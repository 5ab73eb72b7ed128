"""Ways to damage bytes and documents."""

import copy
import re
from pathlib import Path

EDGES = [b"\0", b"\xff", b"\x7f", b"\x80", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\xff" * 8, bytes(8)]
NUMBERS = [
    b"-1",
    b"0",
    b"nan",
    b"inf",
    b"1e308",
    b"-1e308",
    b"4294967296",
    b"9" * 30,
    b"1e-320",
    b"",
]
VALUES = [0, -1, 2**62, 1e308, 1e-320, float("nan"), True, "", ".", "a.b.c", "é" * 300, [], {}]
VALUES += [[[]], [1, 2], [0, 0, 0], [1e308] * 3, ["a"], {"type": 1}, {"a": {}}, "camera", "a\0b"]
CASE = Path("case")


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(data), rng.choice([200, len(data)])) + 1)
        numbers = list(re.finditer(rb"-?[\d.]+", bytes(data[:4000])))
        match rng.randrange(7):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randrange(1, 30)]
            case 2:
                data[at:at] = data[rng.randrange(at + 1) : at][:200]
            case 3:
                data[at : at + 1] = rng.randbytes(1)
            case 4 | 5 if numbers:
                data[slice(*rng.choice(numbers).span())] = rng.choice(NUMBERS)
            case _:
                edge = rng.choice(EDGES)
                data[at : at + len(edge)] = edge
    return bytes(data)


def twisted(document, rng):
    """Well formed, but with an odd value, or none, at some place."""
    document = copy.deepcopy(document)
    places, tables = [], [document]
    for table in tables:
        for key in list(table) if isinstance(table, dict) else range(len(table)):
            places.append((table, key))
            tables += [table[key]] * isinstance(table[key], dict | list)
    table, key = rng.choice(places)
    if rng.random() < 0.15:
        del table[key]
    else:
        other, its_key = rng.choice(places)
        table[key] = copy.deepcopy(rng.choice([*VALUES, *[other[its_key]] * 8]))
    return document


def saved(name, data):
    CASE.write_bytes(data)
    Path(name).write_bytes(data)
    return Path(name)


def one_damaged(files, rng):
    """Saves them all, and returns the name of the one that it has damaged."""
    for name, data in files.items():
        Path(name).write_bytes(data)
    saved(name := rng.choice(list(files)), damaged(files[name], rng))
    return name
