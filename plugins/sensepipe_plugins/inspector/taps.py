"""Reads an output for the page, but only while a page asks for it."""

import math
from collections import deque
from contextlib import suppress
from enum import Flag, auto
from typing import Any

from sensepipe import BadMessage, Raw, Reader, fields_in, kinds_in
from sensepipe_plugins.inspector.pictures import LONGEST_SIDES, jpeg_of, kind_among
from sensepipe_plugins.inspector.tracing import Trace, values_in

Sample = tuple[float, dict[str, float]]
PICTURE_EVERY, SAMPLE_EVERY, MOST_SAMPLES = 0.2, 0.004, 500
MOST_VALUES, LONGEST_TEXT = 500, 200


class TapUse(Flag):
    """What a page wants of an output."""

    NONE = 0
    SAMPLES = auto()
    TRACE = auto()
    PICTURES = auto()


class Tap:
    """Reads one output, and keeps what the page has asked for."""

    def __init__(self, reader: Reader[Raw], kind: str) -> None:
        self.kind = kind
        self.trace: Trace | None = None
        self._reader = reader
        self._uses = TapUse.NONE
        self._last: Raw | None = None
        self._samples: deque[Sample] = deque(maxlen=MOST_SAMPLES)
        self._picture: dict[str, Any] = {"sent": -math.inf}
        self._pictured_at = -math.inf
        reader.want(False)

    @property
    def has_pictures(self) -> bool:
        return self.kind in LONGEST_SIDES

    def read(self, uses: TapUse, now: float) -> None:
        """Take in what has come since last time, for these uses. With none, the tap rests."""
        if self.kind == "Photo":  # to want them all would make a renderer read back every frame
            uses &= TapUse.PICTURES
        began, self._uses = uses & ~self._uses, uses
        self.trace = (self.trace or Trace(now)) if TapUse.TRACE in uses else None
        if not uses & (TapUse.SAMPLES | TapUse.TRACE):
            if not uses or self.kind != "Photo":
                self._reader.want(False)
            return
        self._reader.want(True)
        for raw in self._reader:
            self._take(raw, uses & ~began)
        if began and (newest := self._reader.latest()):
            self._take(newest, uses)

    def learn_kind(self) -> None:
        """An output that may send anything is known by what it has sent."""
        if self.kind == "Raw" and (raw := self._newest()):
            with suppress(BadMessage):  # which `message` will tell of
                self.kind = kind_among(kinds_in(raw.schema))

    def samples(self, since: float) -> list[Sample]:
        """By the time of sending. A quick stream is thinned."""
        if raw := self._newest():
            self._sample(raw)
        return [sample for sample in self._samples if sample[0] > since]

    def message(self) -> dict[str, Any] | None:
        if not (raw := self._newest()):
            return None
        values = _with_age(raw)
        fields = [(k, float(v) if _is_number(v) else str(v)[:LONGEST_TEXT]) for k, v in values]
        return {"sent": raw.sent, "fields": fields[:MOST_VALUES], "more": len(fields[MOST_VALUES:])}

    def picture(self, since: float, now: float) -> dict[str, Any] | None:
        """A renderer is asked for one frame at a time."""
        if now > self._pictured_at + PICTURE_EVERY:
            raw = self._newest()
            is_new = raw is not None and raw.sent > self._picture["sent"]
            if self.kind == "Photo":
                self._reader.want(not is_new)
            if raw and is_new:
                self._picture, self._pictured_at = {"sent": raw.sent, **self._drawn(raw)}, now
        return self._picture if self._picture["sent"] > since else None

    def _drawn(self, raw: Raw) -> dict[str, str]:
        try:
            return {"jpeg": jpeg_of(self.kind, fields_in(raw))}
        except (BadMessage, ValueError, TypeError, KeyError) as error:
            return {"problem": f"cannot be shown: {error}"}

    def _newest(self) -> Raw | None:
        if self._uses & (TapUse.SAMPLES | TapUse.TRACE):
            return self._last
        return self._reader.latest()

    def _take(self, raw: Raw, uses: TapUse) -> None:
        self._last = raw
        if self.trace and TapUse.TRACE in uses:
            self.trace.add(raw)
        if TapUse.SAMPLES in uses:
            self._sample(raw, SAMPLE_EVERY)

    def _sample(self, raw: Raw, interval: float = 0) -> None:
        if not self._samples or raw.sent > self._samples[-1][0] + interval:
            values = _with_age(raw)[:MOST_VALUES]
            self._samples.append((raw.sent, {k: float(v) for k, v in values if _is_number(v)}))


def _with_age(raw: Raw) -> list[tuple[str, Any]]:
    return [("age_ms", 1000 * (raw.sent - raw.time)), *values_in(raw)]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
