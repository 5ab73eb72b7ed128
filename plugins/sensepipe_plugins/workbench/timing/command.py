"""Runs the measurements, and puts them in words."""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from sensepipe import DeviceError, platform
from sensepipe.tools import Argument, Overrides, RunOptions, launch, read
from sensepipe_plugins.workbench.timing.figures import FEWEST_KEYS
from sensepipe_plugins.workbench.timing.probe import STIMULUS_FRAMES

_PIPELINE = Path(__file__).with_name("timing.toml")
_SOUND_SECONDS = 2.0
_SOURCES = {
    "glx_oml": "the driver's own, for the refresh that took each frame",
    "dwm": "the Desktop Window Manager's, for the refresh that took each frame",
    "swap": "read from the clock after each swap, as the system gives none",
    "finish": "read from the clock as each frame was finished",
}
_UNMEASURED = (
    "The monitor's own lag, and a compositor's. Set photodiode on the window, hold a photodiode to"
    " that corner, and record it beside a trigger that is sent at `shown`. The gap is the lag.",
    "The keyboard's own lag, which may be tens of milliseconds. It takes a relay across a key's"
    " contacts, or a microphone beside it, on the same recorder.",
    "The speaker's own lag, and Bluetooth's. Record a microphone beside the photodiode, with a tone"
    " and a picture that have the same `at`, and give the gap as sound.out's `extra_latency`.",
)


def timing(
    *,
    seconds: Annotated[float, Argument("How long to time frames and keys.", "--for")] = 8.0,
    overrides: Overrides = (),
    headless: Annotated[bool, Argument("Draw, but open no window.")] = False,
    sound_device: Annotated[str | None, Argument("Its name, or a part of that.")] = None,
) -> int:
    """Measure this computer's frames, keys and sound, and say what cannot be measured."""
    has_window = platform.has_desktop() and not headless
    options = RunOptions(seconds=seconds, overrides=overrides, headless=not has_window)
    said: list[str] = []
    report = launch(
        lambda: read(_PIPELINE, overrides), options, on_event=lambda *event: said.append(event[2])
    )
    if report["status"] == platform.CTRL_C_STATUS:
        return platform.CTRL_C_STATUS
    figures = report["nodes"]["probe"].get("details", {})
    failure = said[-1] if report["status"] and said else None
    _print("Frames", _frames(figures.get("frames"), has_window, failure))
    _print("Keys", _keys(figures.get("keys"), figures.get("wakes"), has_window))
    _print("Sound", _sound(sound_device))
    _print("Not measured", _UNMEASURED)
    return int(report["status"])


def _frames(figures: dict[str, Any] | None, has_window: bool, failure: str | None) -> Iterator[str]:
    if failure or not figures:
        yield f"Not measured: {failure or 'too few frames were drawn. Try a longer --for.'}"
        return
    if not has_window:
        yield "There is no window, so these figures are of drawing alone, and of no monitor."
    period, count, late = figures["period"], figures["count"], figures["late"]
    yield f"Period: {1e3 * period:.3f} ms ({1 / period:.2f} Hz)."
    yield f"Spread: {_ms(figures['spread'])} (standard deviation)."
    yield f"Late: {late} of {count} frames ({late / count:.1%})."
    exact, stimuli = figures["exact"], figures["stimuli"]
    yield f"Stimuli of {STIMULUS_FRAMES} frames: {exact} of {stimuli} were exact."
    yield f"Timestamps: {figures['source']}, {_SOURCES.get(figures['source'], 'from the display')}."
    if figures["synced"]:
        yield "Vsync holds: frames keep step with the monitor's refreshes."
    elif has_window:
        yield (
            "Vsync does not hold: a timer paces the frames, and each may tear or wait for a refresh"
            " unseen. Install the GPU's driver, allow vsync in its settings, and set no `rate`."
        )


def _keys(
    figures: dict[str, Any] | None, wakes: dict[str, Any] | None, has_window: bool
) -> Iterator[str]:
    if wakes:
        usual, slow = _ms(wakes["usual"]), _ms(wakes["slow"])
        yield (
            f"A waiting thread wakes in {usual}, or {slow} at the 99th percentile. A key is stamped"
            " about so long after the system has it."
        )
    if not figures:
        why = "Tap letters in the window while it measures." if has_window else "It needs a window."
        yield f"The keyboard was not measured. {why}"
        return
    usual, longest = _ms(figures["delay"]), _ms(figures["longest_delay"])
    yield f"{figures['count']} events reached a node {usual} after their stamps, {longest} at most."
    if polling := figures["polling"]:
        yield f"They fall on a beat of {1e3 * polling:g} ms, so a press may wait that long unseen."
    elif figures["count"] < 2 * FEWEST_KEYS:
        yield f"It takes about {FEWEST_KEYS} taps to find how often the keyboard is polled."
    else:
        yield "They fall on no usual beat, so how often the keyboard is polled is unknown."


def _sound(device: str | None) -> Iterator[str]:
    from sensepipe_plugins.sound import measure_device

    try:
        found = measure_device(device, _SOUND_SECONDS)
    except DeviceError as error:
        yield f"Not measured: {error}"
        return
    yield f"Device: {found.device}, through {found.backend}, at {found.rate} Hz."
    yield f"Latency: {_ms(found.latency)} of buffer, filled every {_ms(found.period)}."
    yield f"Jitter: {_ms(found.mean_jitter)} on average, and {_ms(found.worst_jitter)} at most."
    yield f"Underruns: {found.underruns} in {_SOUND_SECONDS:g} s of silence."


def _ms(seconds: float) -> str:
    return f"{1e3 * seconds:.2f} ms"


def _print(heading: str, findings: Iterable[str]) -> None:
    print(heading)
    for finding in findings:
        print(textwrap.fill(finding, 100, initial_indent="  ", subsequent_indent="    "))
