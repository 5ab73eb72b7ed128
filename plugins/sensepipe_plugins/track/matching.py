"""Greedy assignment of detections to tracks."""

from collections.abc import Iterable


def greedy_matches(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Each matched detection's track, from (track, detection) pairs that come best first."""
    matches: dict[int, int] = {}
    for track, detection in pairs:
        if detection not in matches and track not in matches.values():
            matches[detection] = track
    return matches
