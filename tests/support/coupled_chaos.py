"""Random worlds, paths, delays and faults for a stylus in a physics world, and what must hold."""

import numpy as np

from sensepipe import Model, vec
from sensepipe.geometry import rotation
from support.coupled import coupled, moves

PEN = 0.07
"""Four walls, 2 mm thick, stand this far from the middle of the table."""
WALLS = {
    f"wall {axis} {side}": Model(
        mesh="box",
        size=(0.002, 0.6, 0.3) if axis == 0 else (0.3, 0.6, 0.002),
        position=np.eye(3)[axis] * side * (PEN + 0.001) + vec(0, 0.29, 0),
    )
    for axis in (0, 2)
    for side in (-1, 1)
}
SETTLING = 3.0


def random_body(rng, place):
    size = rng.uniform(0.015, 0.04, 3)
    mesh = str(rng.choice(["box", "box", "sphere", "cylinder"]))
    heaviest = 500 if rng.random() < 0.2 else 0.3
    return Model(
        mesh=mesh,
        size=tuple(size.tolist()) if mesh == "box" else float(size[0]),
        position=vec(place[0], 0.021, place[1]),
        orientation=rotation(vec(0, rng.uniform(0, 3), 0)),
        mass=float(np.exp(rng.uniform(np.log(0.001), np.log(heaviest)))),
        friction=rng.uniform(0.2, 1),
    )


def random_path(rng, bodies, start):
    """It goes for bodies, with or without the button, and then anywhere, through the walls too."""
    legs, here = [(0.3, None)], start
    for body in rng.choice(list(bodies.values()), 2):
        aims = body.position * (1, 0.6, 1) + rng.normal(0, 0.004, 3), rng.normal(0, 0.05, 3)
        button = int(rng.random() < 0.6)
        for aim in aims:
            seconds = max(np.linalg.norm(aim - here) / rng.uniform(0.1, 0.4), 0.1)
            legs.append((seconds, here := aim, button))
        legs.append((0.05, None, 0 if rng.random() < 0.7 else button))
    return moves(start, *legs)


def random_fault(rng, bench, bodies):
    name = str(rng.choice(list(bodies)))
    match rng.integers(6):
        case 0:
            bench.stall(rng.uniform(0.01, 0.4))
        case 1:
            bench.stall(np.inf)
            bench.run(rng.uniform(0.05, 0.3)).restart()
        case 2:
            bench.put(**{name: None})
        case 3:
            bench.put(**{name: random_body(rng, bodies[name].position[::2])})


def run_at_random(seed):
    rng = np.random.default_rng(seed)
    corners = rng.permutation([(x, z) for x in (-0.033, 0.033) for z in (-0.033, 0.033)])
    bodies = {f"body {n}": random_body(rng, corners[n]) for n in range(rng.integers(1, 5))}
    start = bodies["body 0"].position if rng.random() < 0.2 else vec(0, 0.06, 0)
    rows = random_path(rng, bodies, start)
    hand = "rigid" if rng.random() < 0.25 else "soft"
    released = rows[-1, 0]
    if hand == "soft":
        rows = np.vstack([rows, rows[-1], rows[-1]])
        rows[-2:, 0], rows[-2:, -1] = (released + 0.02, released + SETTLING), 0
    least, spread = rng.choice([0, 0, 0.004, 0.012]), rng.choice([0, 0.004, 0.02])
    with coupled(
        rows,
        WALLS | bodies,
        lambda _: least + spread * rng.random() ** 4,
        world={"timestep": float(rng.choice([0.001, 0.001, 0.002]))},
        hand=hand,
        model=str(rng.choice(["omni", "premium"])),
        radius=float(rng.choice([0, 0.002])),
        stiffness=float(rng.choice([200, 400, 700])),
    ) as bench:
        for _ in range(2):
            random_fault(rng, bench.run(rng.uniform(0.2, 0.5) * released), bodies)
        if rng.random() < 0.15:
            bench.stall(np.inf)
        return bench, bench.run().felt(), bodies, hand


def check_at_random(seed):
    """`felt` itself checks the peak force."""
    bench, felt, bodies, hand = run_at_random(seed)
    # What is held is drawn where it is expected to be, which is a little too far as it is stopped.
    free = felt.proxy[felt.held == ""]
    assert abs(free[:, ::2]).max() < PEN + 1e-4 and free[:, 1].min() > -1e-4
    for name in bodies:
        _, places = bench.track(name)
        assert abs(places[:, ::2]).max() < PEN and places[:, 1].min() > 0, name
        _, velocities = bench.track(name, "velocity")
        assert np.hypot(velocities[:, 0], velocities[:, 2]).max() < 1.5, name
        assert velocities[:, 1].max() < 1.5, name
    # The force changes as the tip's own movement would change it at a wall, and else gently.
    strides = np.linalg.norm(np.diff(felt.position, axis=0), axis=1)
    is_braked = np.array(["speed" in rules for rules in felt.limited_by])
    # A wall's damping, of about 1 N s/m, sets in over the first ticks of a touch.
    is_landing = (felt.touched[1:] != "") & (np.roll(felt.touched, 2)[1:] == "")
    allowed = (800 + 1000 * is_landing) * strides
    assert (felt.steps[1:] - allowed)[~(is_braked[1:] | is_braked[:-1])].max() < 0.3
    if hand == "soft":
        assert np.ptp(felt.position[-300:], axis=0).max() < 3e-4
