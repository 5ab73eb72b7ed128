"""`track.presence`."""

import math
from typing import Annotated, TypeAlias

from sensepipe import (
    Blobs,
    Bodies,
    Filter,
    Hands,
    Length,
    Many,
    Marker,
    Out,
    Pose,
    Presence,
    Scene,
    SurfaceTouches,
    Vec3,
    between,
    optional,
)
from sensepipe.geometry import ZERO

Sighting: TypeAlias = Bodies | Pose | Hands | SurfaceTouches | Blobs
LONGEST_GAP = 0.4
"""Seconds unseen, after which someone who has not yet arrived must begin again."""
SENDS_EVERY = 1.0


class PresenceDetector(Filter):
    """Tells when someone comes and when everyone has gone, and shows a scene for each case.

    It takes no pictures, and keeps only the time at which someone was last seen.
    """

    people: Many[Sighting]
    """From any trackers. A `Pose` counts while it is tracked, and a blob until it has settled."""
    present: Many[Scene] = optional()
    """What `scene` shows while someone is there."""
    absent: Many[Scene] = optional()
    """What it shows while nobody is: an attract mode."""
    presence: Out[Presence]
    """Sent at each change, and each second."""
    markers: Out[Marker]
    """One for each change: "arrived", with the code 1, or "left", with 2."""
    scene: Out[Scene]
    arrive: Annotated[float, between(0, 3600, "seconds")] = 0.5
    """How long someone must be seen before they count. A touch counts at once."""
    leave: Annotated[float, between(0.1, 86_400, "seconds")] = 10.0
    """How long nobody must be seen before everyone has gone."""
    radius: Length | None = None
    """To leave out passers-by: how far along the floor someone may be from `position`."""
    position: Vec3 = ZERO
    """The middle of that circle."""

    def start(self) -> None:
        self._is_present, self._since = False, self.now
        self._first_seen = self._last_seen = -math.inf
        self._watching: set[str] = set()
        """The trackers whose last message had someone in it."""
        self._sends_at, self._wakes_at = self.now, -math.inf
        self._has_shown = self._has_warned = False
        self.wake_at(self.now)

    def step(self) -> None:
        if self.now >= self._sends_at:
            self._send()
        if has_changed := self._look() != self._is_present:
            self._is_present, self._since = not self._is_present, self.now
            text, code = ("arrived", 1) if self._is_present else ("left", 2)
            self.markers.send(Marker(time=self.now, text=text, code=code))
            self._send()
        self._show(has_changed)
        leaves_at = self._last_seen + self.leave if self._is_present else math.inf
        due = min(self._sends_at, leaves_at)
        if not self.now < self._wakes_at <= due:
            self._wakes_at = due
            self.wake_at(due)

    def _look(self) -> bool:
        """Whether anyone is there. Only news is a sighting, so a dead tracker sees nobody."""
        seen, longest_gap = [], LONGEST_GAP
        for tracker in self.people:
            for sighting in tracker:
                if not self._holds_someone(sighting):
                    self._watching.discard(tracker.source)
                    continue
                if tracker.source in self._watching:  # it has not lost them, however slow it is
                    longest_gap = max(self.leave, LONGEST_GAP)
                self._watching.add(tracker.source)
                seen.append(sighting)
        if not seen:
            return self._is_present and self.now < self._last_seen + self.leave
        if self.now - self._last_seen > longest_gap:
            self._first_seen = self.now
        self._last_seen = self.now
        is_touched = any(isinstance(each, SurfaceTouches) for each in seen)
        return self._is_present or is_touched or self.now - self._first_seen >= self.arrive

    def _holds_someone(self, sighting: Sighting) -> bool:
        x, _, z = self.position
        return any(
            self.radius is None or math.hypot(place[0] - x, place[2] - z) <= self.radius
            for place in _places(sighting)
        )

    def _send(self) -> None:
        seconds, self._sends_at = self.now - self._since, self.now + SENDS_EVERY
        self.presence.send(Presence(time=self.now, present=self._is_present, seconds=seconds))

    def _show(self, has_changed: bool) -> None:
        shown, hidden = self.present, self.absent
        if not self._is_present:
            shown, hidden = hidden, shown
        for source in hidden:
            source.fresh()
        has_news = [source.fresh() is not None for source in shown]
        if self._has_shown and not (has_changed or any(has_news)):
            return
        self._has_shown = True
        scenes = {source.source: scene for source in shown if (scene := source.latest())}
        scene = next(iter(scenes.values()), Scene()) if len(shown) == 1 else self._joined(scenes)
        self.scene.send(scene.replace(time=self.now) if has_changed else scene)

    def _joined(self, scenes: dict[str, Scene]) -> Scene:
        is_timed = any(s.label or s.at is not None or s.frames for s in scenes.values())
        if is_timed and not self._has_warned:
            self._has_warned = True
            self.say("scenes lose their labels and timing where several are shown together.")
        things = {
            f"{source} {name}": thing.replace(parent=thing.parent and f"{source} {thing.parent}")
            for source, scene in scenes.items()
            for name, thing in scene.objects.items()
        }
        return Scene(objects=things)


def _places(sighting: Sighting) -> list[Vec3]:
    match sighting:
        case Bodies():
            return [joint for body in sighting.bodies for joint in body.joints.values()]
        case Hands():
            return [hand.position for hand in sighting.hands]
        case SurfaceTouches():
            return [touch.position for touch in sighting.touches]
        case Blobs():
            return [blob.position for blob in sighting.blobs if not blob.settled]
        case Pose():
            return [sighting.position] if sighting.tracked else []
