"""What track.bodies and track.hands cost in colour, and how right they are, on SENSEPIPE_DATA."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import numpy as np

from common import data_folder, print_table
from sensepipe import vec
from sensepipe.geometry import rotation, rotation_matrix
from sensepipe.testing import Rig
from support import color_people as people
from support.color_people import color_of, depth_at, repeated, still, timed, tracked, video

STILLS = ("jaimez-hands-up", "mazier-face")
PALMS = {
    "jaimez-hands-up": {side: people.HANDS_UP[f"{side}_hand"] for side in ("left", "right")},
    "mazier-face": {"left": (165, 548)},
}


def costs(data: Path) -> None:
    """The cases take turns, frame by frame, so that a busy machine slows them alike."""
    person = repeated(color_of(still(data, STILLS[0])), 90)
    one_hand = repeated(color_of(still(data, STILLS[1])), 90)
    empty = repeated(next(video(data, "visitors.mp4")), 90)
    cases = {
        "track.bodies, one person": (Rig("track.bodies"), person),
        "track.bodies, one of `people = 2`": (Rig("track.bodies", people=2), person),
        "track.bodies, nobody": (Rig("track.bodies"), empty),
        "track.hands, two hands": (Rig("track.hands"), person),
        "track.hands, one hand": (Rig("track.hands"), one_hand),
        "track.hands, none": (Rig("track.hands"), empty),
    }
    spent = {name: [] for name in cases}
    with ExitStack() as stack:
        for rig, _ in cases.values():
            stack.enter_context(rig)
        for number in range(len(person)):
            for name, (rig, frames) in cases.items():
                began = time.process_time()
                rig.send("frame", frames[number])
                spent[name].append((time.process_time() - began) * 1000)
    rows = [
        [name, f"{np.mean(ms[3:]):.1f}", f"{np.percentile(ms, 95):.0f}"]
        for name, ms in spent.items()
    ]
    print_table(["At 30 frames a second", "Mean CPU ms a frame", "95th percentile"], rows)


def distances(data: Path) -> Iterator[tuple[str, str]]:
    for name in STILLS:
        frame = still(data, name)
        (truth,) = tracked("track.bodies", repeated(frame, 12))[-1]
        (body,) = tracked("track.bodies", repeated(color_of(frame), 30))[-1]
        for joint in ("head", "hip", "left_hand", "right_hand"):
            if joint in truth.joints and joint in body.joints:
                error = body.joints[joint][2] / truth.joints[joint][2] - 1
                yield f"{name}: {joint}'s distance, against the depth tracker's", f"{error:+.1%}"
        for kind, source in (("colour", color_of(frame)), ("colour and depth", frame)):
            for hand in tracked("track.hands", repeated(source, 15))[-1]:
                error = hand.position[2] / depth_at(frame, PALMS[name][hand.side]) - 1
                yield f"{name}: {hand.side} palm from {kind}, against its surface", f"{error:+.1%}"


def moves(data: Path) -> Iterator[tuple[str, str]]:
    frame = color_of(still(data, STILLS[0]))
    turn = rotation_matrix(rotation(vec(0.05, 0.2, 0.1)))
    for node, place in (("track.bodies", "head"), ("track.hands", "position")):

        def settled(frame, node=node, place=place):
            found = tracked(node, repeated(frame, 20))[-1]
            return getattr(min(found, key=lambda each: getattr(each, place)[0]), place)

        start = settled(frame)
        for shift in (vec(0.2, -0.1, 0), vec(0, 0, 0.7)):
            error = settled(people.moved(frame, start[2], shift)) - start - shift
            yield f"{node}: error in a move of {shift} m", f"{np.linalg.norm(error):.3f} m"
        error = settled(people.turned(frame, turn)) - turn @ start
        yield f"{node}: error when the camera turns 13°", f"{np.linalg.norm(error):.3f} m"


def jumping(data: Path) -> Iterator[tuple[str, str]]:
    jumper, lifts = people.Jumper(data), people.jump_heights(0.25, dip=0.25)
    found = tracked("track.bodies", timed(map(jumper.frame, lifts)))
    for joint in ("head", "hip"):
        _, y, z = np.array([body.joints[joint] for (body,) in found]).T
        standing = slice(4, 10)
        error = abs(y - y[standing].mean() - lifts)[4:].max()
        yield f"A crouch and a jump of 0.25 m each: worst {joint} height", f"{error:.3f} m"
        yield (
            "The same: worst change of distance",
            f"{abs(z / z[standing].mean() - 1)[4:].max():.1%}",
        )


def visitors(data: Path) -> Iterator[tuple[str, str]]:
    found = tracked("track.bodies", video(data, "visitors.mp4"))
    empty = [n for first, last in people.EMPTY_ROOM for n in range(first, last + 1)]
    yield "Empty frames with a body", f"{sum(bool(found[n]) for n in empty)} of {len(empty)}"
    hands = tracked("track.hands", video(data, "visitors.mp4", set(empty)))
    yield "Empty frames with a hand", f"{sum(map(bool, hands))} of {len(empty)}"
    visits = [found[first : last + 1] for first, last in people.AT_THE_TABLE]
    seen = [bool(bodies) for visit in visits for bodies in visit]
    yield "Frames of someone at the table, with a body", f"{sum(seen)} of {len(seen)}"
    ids = [{body.id for bodies in visit for body in bodies} for visit in visits]
    yield "Ids in each of the six visits", ", ".join(str(len(each)) for each in ids)
    bodies = [[bodies[0].joints for bodies in visit if bodies] for visit in visits]
    behind = [j["left_shoulder"][0] > j["right_shoulder"][0] for each in bodies for j in each]
    yield "Of those, with left and right as from behind", f"{np.mean(behind):.1%}"
    spreads = [np.std([joints["neck"][2] for joints in each]) for each in bodies]
    yield "The neck's distance: deviation in a visit", f"{min(spreads):.3f} to {max(spreads):.3f} m"


def signers(data: Path) -> Iterator[tuple[str, str]]:
    clips = [path.stem.removeprefix("sign-") for path in sorted(data.glob("video/sign-*"))]
    bodies = {name: tracked("track.bodies", video(data, f"sign-{name}.mkv")) for name in clips}
    hands = {name: tracked("track.hands", video(data, f"sign-{name}.mkv")) for name in clips}
    ids = [[body.id for body in found] for clip in bodies.values() for found in clip]
    yield "Signers' frames with a body, under the first id", f"{ids.count([1])} of {len(ids)}"
    steps = [
        a[0].head - b[0].head for clip in bodies.values() for a, b in pairwise(clip) if a and b
    ]
    yield "The head's longest step", f"{np.linalg.norm(steps, axis=1).max():.3f} m"
    both = [
        (body.joints, hand)
        for name in clips
        for found, (body,) in zip(hands[name], bodies[name], strict=True)
        for hand in found
    ]
    agree = [
        _angle(joints[f"{hand.side}_wrist"], hand.joints["wrist"]) < 0.05
        for joints, hand in both
        if f"{hand.side}_wrist" in joints
    ]
    yield "Hands within 3° of the body's wrist of that side", f"{np.mean(agree):.1%}"
    raised = [
        any(hand.side == side for hand in found)
        for name in clips
        for found, (body,) in zip(hands[name], bodies[name], strict=True)
        for side in ("left", "right")
        if (palm := body.joints.get(f"{side}_hand")) is not None and palm[1] > body.head[1] - 0.5
    ]
    yield "Raised hands, by the body, that are found", f"{np.mean(raised):.1%}"
    for shape, spans in people.HAND_SHAPES.items():
        shown = [
            max(found, key=lambda hand: hand.position[1])
            for name, frames in spans.items()
            for first, last in frames
            for found in hands[name][first : last + 1]
            if found
        ]
        counts = sum(hand.pinching for hand in shown), sum(hand.gripping for hand in shown)
        yield f"Labelled {shape}: pinching, gripping, of", "{}, {}, {}".format(*counts, len(shown))


def _angle(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.linalg.norm(a / np.linalg.norm(a) - b / np.linalg.norm(b)))


def main() -> None:
    data = data_folder()
    costs(data)
    print()
    checks = (distances, moves, jumping, visitors, signers)
    print_table(["Figure", "Value"], [row for check in checks for row in check(data)])


if __name__ == "__main__":
    main()
