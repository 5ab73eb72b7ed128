"""Measures a trial's flaws, from the messages of its time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sensepipe import Key, Pose, Shown, Stylus
from sensepipe_plugins.study.rows import Row, flaws_in
from sensepipe_plugins.study.stage import Stage
from sensepipe_plugins.study.streams import Stream

LONGEST_SILENCE = 0.25
"""A tracker that sends nothing for longer has lost its target."""
TICK = 0.001


def flaws_of(stage: Stage, streams: Sequence[Stream], began: float, ended: float) -> dict[str, Any]:
    """Each `Flaw`. Of several trackers or styluses, it is the worst."""

    def within(kind: type) -> Iterator[list[Any]]:
        for stream in streams:
            if issubclass(stream.kind, kind):
                yield [each for _, each in stream.numbered(0) if began < each.time <= ended]

    # Controllers are wired for their buttons alone, and may well be lying on the desk.
    wired = [each for each in streams if each.source and each.port != "controllers"]
    trackers = [each for each in wired if issubclass(each.kind, Pose)]
    lost = max((_untracked(stream, began, ended) for stream in trackers), default=0.0)
    limited = max((sum(each.limited for each in own) for own in within(Stylus)), default=0)
    sounds = [each for each in stage.playings if each.is_planned and each.played]
    return {
        "late_frames": max((sum(each.missed for each in own) for own in within(Shown)), default=0),
        "wrong_frames": sum(showing.is_wrong for showing in stage.showings),
        "lost_tracking": round(lost, 3),
        "limited_forces": round(limited * TICK, 3),
        "late_sounds": sum(bool(each.played and each.played.late) for each in sounds),
    }


def cautions(rows: Sequence[Row], late_answers: Sequence[Key]) -> Iterator[str]:
    """What to say at the end, about the rows that an analysis would take as they stand."""
    kept = [row for row in rows if not (row["spoilt"] or row["practice"])]
    if counts := Counter(flaw for row in kept for flaw in flaws_in(row)):
        listed = ", ".join(f"{flaw} in {count}" for flaw, count in counts.items())
        yield f"of the {len(kept)} trials that count, some have flaws: {listed}."
    this_part = [row for row in rows if row.get("part") == rows[-1].get("part")]
    for key in late_answers:
        for row in this_part:
            if row["began"] <= key.time <= row["ended"]:
                text = f'"{key.name}" was pressed in time, at {key.time:.3f} s, but came too late'
                yield f"trial {row['trial']} lacks an answer: {text} for its row."


def _untracked(stream: Stream, began: float, ended: float) -> float:
    """In seconds. A source that has sent only once is a fixed place, and is never silent."""
    poses = [pose for _, pose in stream.numbered(0) if pose.time <= ended]
    if not poses:
        return ended - began
    lost = max(poses[0].time - began, 0) if stream.count == len(poses) else 0.0
    for pose, until in zip(poses, [*(each.time for each in poses[1:]), ended], strict=True):
        is_silent = until - pose.time > LONGEST_SILENCE and stream.count > 1
        if is_silent or not pose.tracked:
            lost += max(until - max(pose.time, began), 0)
    return float(lost)
