"""Gives each cue one of the mixer's voices, and finds out when it began."""

import heapq
import itertools
import math
from dataclasses import dataclass

from sensepipe import BadFile, Played, Pose, Sound, Tone
from sensepipe.geometry import ZERO, rotation_matrix
from sensepipe_plugins.sound._mixer import SLOTS, Mixer
from sensepipe_plugins.sound.clips import ClipCache, Frames
from sensepipe_plugins.sound.cues import Cue
from sensepipe_plugins.sound.spatial import UNHEARD, UNPLACED, Ears, ears_for

MAX_VOICES = SLOTS // 2
"""That are playing or imminent. The other slots are for those that are handed over early."""
IMMINENT, EARLIEST = 0.1, 30.0
"""How long before its time a sound must be handed to the mixer, and how long before it may."""
SHORT = 1.0
"""A sound no longer than this, once it is imminent, outlasts its thing."""
LATE_AFTER = 0.001
TONE_SECONDS, TONE_FADE, FILE_FADE = 0.2, 0.003, 0.001
LOUDEST = 1000.0
_FOR_EVER = 1e9


@dataclass(eq=False)
class Voice:
    cue: Cue
    frames: Frames | None
    start: float
    seconds: float
    skip: float = 0
    """How much of it was due before this output started."""
    slot: int | None = None
    ears: Ears = UNHEARD
    has_begun: bool = False
    is_released: bool = False

    def is_short(self) -> bool:
        return self.seconds <= SHORT and not self.cue.thing.loop


class Voices:
    """Times are on the run's clock, and `epoch` is the mixer's time at its 0."""

    def __init__(self, mixer: Mixer, started: float) -> None:
        self._mixer, self._started = mixer, started
        self._clips = ClipCache(mixer.rate)
        self._by_cue: dict[Cue, Voice] = {}
        self._by_slot: dict[int, Voice] = {}
        self._free_slots = list(range(SLOTS))
        self._waiting: list[tuple[float, int, Voice]] = []
        self._order = itertools.count()
        self._stale: dict[Voice, None] = {}
        self._head, self._head_axes = ZERO, rotation_matrix(Pose(position=ZERO).orientation)
        self._reports: list[Played] = []

    def add(self, cue: Cue, now: float, is_old: bool = False) -> None:
        """`is_old` if its scene was sent before this output started."""
        thing, rate = cue.thing, self._mixer.rate
        if is_old and cue.at is None and not thing.loop:
            return
        if isinstance(thing, Tone) and 2 * thing.frequency >= rate:
            self.refuse(cue, now, f"it is too high for a device at {rate} Hz.")
            return
        try:
            frames = self._clips.get(thing.file, thing.loop) if isinstance(thing, Sound) else None
        except BadFile as error:
            self.refuse(cue, now, str(error))
            return
        if thing.loop:
            seconds = thing.seconds or _FOR_EVER
        elif frames is None:
            seconds = thing.seconds or TONE_SECONDS
        else:
            seconds = min(thing.seconds or math.inf, len(frames) / rate)
        start = now if cue.at is None else cue.at
        voice = Voice(cue, frames, start, seconds, skip=max(self._started - start, 0))
        if voice.skip < seconds:
            self._by_cue[cue] = voice
            heapq.heappush(self._waiting, (start, next(self._order), voice))

    def change(self, cue: Cue) -> None:
        if (voice := self._by_cue.get(cue)) and voice.slot is not None:
            self._stale[voice] = None

    def remove(self, cue: Cue, now: float) -> None:
        voice = self._by_cue.pop(cue, None)
        if voice and not (voice.is_short() and voice.start <= now + IMMINENT + 1e-9):
            self._release(voice)

    def refuse(self, cue: Cue, now: float, reason: str) -> None:
        self._reports.append(_report(cue, now).replace(failure=reason))

    def release_all(self) -> None:
        for voice in self._by_slot.values():
            self._release(voice)

    def listen_from(self, head: Pose) -> None:
        if head.is_finite():
            self._head, self._head_axes = head.position, rotation_matrix(head.orientation)
            self._stale |= {v: None for v in self._by_slot.values() if v.cue.thing.is_spatial()}

    def send_commands(self, now: float, epoch: float) -> None:
        """Hand over what is due, and what has changed."""
        while self._waiting:
            start, _, voice = self._waiting[0]
            if not voice.is_released and self._handover_time(start) > now:
                break
            heapq.heappop(self._waiting)
            if not voice.is_released:
                self._play(voice, now, epoch)
        self._stale = {
            voice: None
            for voice in self._stale
            if voice.slot is not None
            and not self._mixer.adjust(voice.slot, self._parameters(voice))
        }

    def take_reports(self, epoch: float) -> list[Played]:
        """What has been mixed or refused since last time. An onset may lie a little ahead."""
        for slot, has_begun, time in self._mixer.take_events():
            voice = self._by_slot[slot]
            if not has_begun:
                del self._by_slot[slot]
                self._by_cue.pop(voice.cue, None)
                voice.slot = None
                heapq.heappush(self._free_slots, slot)
                continue
            voice.has_begun, voice.start, at = True, time - epoch, voice.cue.at
            if not voice.skip:
                is_late = at is not None and voice.start > at + LATE_AFTER
                self._reports.append(_report(voice.cue, voice.start).replace(late=is_late))
        reports, self._reports = self._reports, []
        return reports

    def overdue(self, now: float, reason: str) -> list[Played]:
        """The failures of those that should have begun."""
        lost = [v for v in self._by_slot.values() if not (v.has_begun or v.is_released)]
        return [_report(v.cue, now).replace(failure=reason) for v in lost if v.start <= now]

    def next_event(self, now: float) -> float:
        """When one should next be handed over, begin or end."""
        times = [self._handover_time(self._waiting[0][0])] if self._waiting else []
        for voice in self._by_slot.values():
            if voice.is_released:
                continue
            if not voice.has_begun:
                times.append(voice.start)
            elif voice.seconds < _FOR_EVER and voice.start + voice.seconds - voice.skip > now:
                times.append(voice.start + voice.seconds - voice.skip)
        return min(times, default=math.inf)

    def _handover_time(self, start: float) -> float:
        return start - (EARLIEST if len(self._by_slot) < MAX_VOICES else IMMINENT)

    def _play(self, voice: Voice, now: float, epoch: float) -> None:
        if len(self._by_slot) >= MAX_VOICES:
            playing = sum(each.start <= now + IMMINENT for each in self._by_slot.values())
            if playing >= MAX_VOICES or not self._free_slots:
                self._by_cue.pop(voice.cue, None)
                self.refuse(voice.cue, now, f"the limit of {MAX_VOICES} at once is reached.")
                return
        if voice.skip:
            voice.skip = now - voice.start
        voice.start = max(voice.start, now)
        voice.slot = heapq.heappop(self._free_slots)
        self._by_slot[voice.slot] = voice
        thing = voice.cue.thing
        least = min(TONE_FADE if voice.frames is None else FILE_FADE, voice.seconds / 4)
        fades = (max(fade, least) for fade in (thing.fade_in, thing.fade_out))
        extent = [round(part * self._mixer.rate) for part in (voice.skip, voice.seconds, *fades)]
        parameters = self._parameters(voice)
        self._mixer.play(voice.slot, voice.start + epoch, voice.frames, extent, parameters)

    def _release(self, voice: Voice) -> None:
        if voice.slot is not None and not voice.is_released:
            self._mixer.release(voice.slot)
        voice.is_released = True

    def _parameters(self, voice: Voice) -> list[float]:
        thing, rate = voice.cue.thing, self._mixer.rate
        # One that has been placed stays so, as it may pass through the origin.
        was_placed = voice.ears not in (UNHEARD, UNPLACED) and thing.spatial is None
        if not (is_placed := was_placed or thing.is_spatial()):
            voice.ears = UNPLACED
        else:
            place = ((voice.cue.position - self._head) @ self._head_axes).tolist()
            if math.isfinite(math.hypot(*place)):  # or else it stays where it was last
                voice.ears = ears_for(*place)
        return [
            *(gain * min(thing.volume, LOUDEST) for gain in voice.ears.gains),
            *(delay * rate for delay in voice.ears.delays),
            *voice.ears.trebles,
            0.5 * is_placed,
            min(thing.frequency / rate, 0.5) if isinstance(thing, Tone) else 0,
        ]


def _report(cue: Cue, time: float) -> Played:
    return Played(time=time, name=cue.name, source=cue.source, at=cue.at)
