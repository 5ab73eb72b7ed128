"""sensepipe beside its peers, in interleaved rounds. Writes build/peers.md and build/peers.png.

To measure less, give regular expressions: `ROWS='Hop of 64|First' PEERS='floor|iceoryx2' ROUNDS=3`.
"""

import os
import re
import resource
import sys
from collections import defaultdict
from contextlib import redirect_stdout

import numpy as np

from common import HERE, print_table
from contest.entrants import (
    Job,
    dora,
    ezmsg,
    floor,
    iceoryx2,
    idle_share,
    measure,
    python_floor,
    sensepipe,
)

ROUNDS = int(os.environ.get("ROUNDS", 5))
PEERS = {
    "C floor": floor,
    "Python floor": python_floor,
    "iceoryx2": iceoryx2,
    "dora-rs": dora,
    "ezmsg": ezmsg,
}
JOBS = {
    "64 B": Job(),
    "614 kB": Job(614_400, 100),
    "6.2 MB": Job(6_220_800, 30),
    "in place": Job(6_220_800, 30, in_place=True),
    "1 reader": Job(rate=100),
    "8 readers": Job(rate=100, readers=8),
    "3 nodes": Job(rate=50, relays=1),
    "30 nodes": Job(rate=50, relays=28),
    "start": Job(rate=100, seconds=0),
}
FLOOR_JOBS = {"64 B", "614 kB", "6.2 MB", "in place", "1 reader"}
NEEDS = {"in place": "6.2 MB", "30 nodes": "3 nodes"}
# Each row's job, figure, scale, and the most that it may be of each peer's.
ROWS = {
    "Hop of 64 B at 1 kHz, µs": (
        "64 B",
        "hop",
        1e6,
        {"C floor": 1.2, "iceoryx2": 0.65, "dora-rs": 0.25},
    ),
    "Hop of 614 kB at 100 Hz, µs": ("614 kB", "hop", 1e6, {"iceoryx2": 0.65, "dora-rs": 0.35}),
    "Hop of 6.2 MB at 30 Hz, µs": ("6.2 MB", "hop", 1e6, {"C floor": 1.1}),
    "The same, ours filled in place, µs": ("in place", "hop", 1e6, {"C floor": 0.25}),
    "CPU of both ends at 64 B, µs": ("64 B", "cpu", 1e6, {}),
    "Lateness at 1 kHz, µs": ("64 B", "late", 1e6, {"dora-rs": 0.25}),
    "Hop to 1 reader at 100 Hz, µs": ("1 reader", "hop", 1e6, {}),
    "Hop to 8 readers, µs": ("8 readers", "hop", 1e6, {}),
    "Chain of 3 nodes at 50 Hz, µs": ("3 nodes", "hop", 1e6, {}),
    "Chain of 30 nodes, µs": ("30 nodes", "hop", 1e6, {}),
    "First message, ms": ("start", "first", 1e3, {"iceoryx2": 1.3, "dora-rs": 1}),
    "First message of 30 nodes, ms": ("30 nodes", "first", 1e3, {}),
    "Memory for each node, MB": ("30 nodes", "each", 1e-6, {"dora-rs": 0.5}),
    "Idle CPU of 3 nodes, % of a core": ("idle", "share", 100, {}),
}


def chosen(variable: str, choices: dict) -> dict:
    pattern = os.environ.get(variable, "")
    found = {name: value for name, value in choices.items() if re.search(pattern, name)}
    return found or sys.exit(f"{variable} matches none of these: {'; '.join(choices)}")


def one_round(entrants: dict, labels: set[str]) -> dict[tuple[str, str], dict[str, float]]:
    needed = labels | {NEEDS[label] for label in labels & NEEDS.keys()}
    found = defaultdict(dict)
    for label in (label for label in [*JOBS, "idle"] if label in needed):
        for name, entrant in entrants.items():
            if entrant in (floor, python_floor) and label not in FLOOR_JOBS:
                continue
            if label == "idle":
                found[label, name]["share"] = idle_share(entrant, Job(rate=0.01, relays=1))
            elif label == "in place" and entrant is not sensepipe:
                found[label, name] = found["6.2 MB", name]
            else:
                found[label, name] = measure(entrant, JOBS[label])
            if label == "30 nodes":
                few, many = found["3 nodes", name], found[label, name]
                many["each"] = (many["memory"] - few["memory"]) / 27
        print(".", end="", file=sys.stderr, flush=True)
    return found


def plot(medians: dict[str, dict[str, float]]) -> None:
    from matplotlib.figure import Figure

    shown = [list(medians)[index] for index in (0, 1, 2, 5, 7, 9, 10, 12)]
    figure = Figure((12, 4.4), layout="constrained")
    for axes, row in zip(figure.subplots(2, 4).flat, shown, strict=True):
        colors = ["#e4572e" if name == "sensepipe" else "#9aa8b5" for name in medians[row]]
        axes.bar_label(
            axes.barh(*zip(*medians[row].items(), strict=True), color=colors), fmt=" %.0f"
        )
        axes.set(xticks=[], xlim=(0, 1.25 * max(medians[row].values())))
        axes.set_title(row, loc="left", fontsize=10)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(HERE.parent / "build/peers.png", dpi=90)


def main() -> None:
    rows, entrants = chosen("ROWS", ROWS), {"sensepipe": sensepipe} | chosen("PEERS", PEERS)
    rounds = [one_round(entrants, {job for job, *_ in rows.values()}) for _ in range(ROUNDS)]
    medians, lines = {}, []
    for row, (job, figure, scale, targets) in rows.items():
        values = {
            name: scale * np.array([found[job, name][figure] for found in rounds])
            for name in entrants
            if figure in rounds[0][job, name]
        }
        medians[row] = own = {name: np.median(each) for name, each in values.items()}
        cells = [f"{own[k]:.{2 if scale == 100 else 0}f}" if k in own else "" for k in entrants]
        ratios = [
            f"{np.median(values['sensepipe'] / values[name]):.2f} of {name} ({most})"
            for name, most in targets.items()
            if name in values
        ]
        lines.append([row, *cells, "; ".join(ratios)])
    with (table := HERE.parent / "build/peers.md").open("w") as file, redirect_stdout(file):
        print_table(["Median", *entrants, "Ratio (and target)"], lines)
    print(f"\n{table.read_text()}")
    if rows == ROWS:
        plot(medians)


if __name__ == "__main__":
    if sys.argv[1:] != ["apart"]:
        # With a network and shared memory of their own, the peers find nothing and leave nothing.
        setup = 'ip link set lo up multicast on && mount -t tmpfs own /dev/shm && exec "$@"'
        as_root = ["--map-root-user"] * (os.geteuid() != 0)
        if as_root and 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] < 512 << 20:
            sys.exit("dora-rs is slow unless it can lock memory. Raise `ulimit -l` to 524288.")
        apart = ["unshare", *as_root, "--net", "--mount", "sh", "-c", setup, "sh"]
        os.execvp("unshare", [*apart, sys.executable, __file__, "apart"])
    main()
