"""`pipe export`."""

import json
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from sensepipe import BadFile, DepthFrame, SensepipeError, kinds_in
from sensepipe.tools import Flags, Graph, Overrides, suggest, survey
from sensepipe_plugins.record import sheets
from sensepipe_plugins.record.recording import Recording
from sensepipe_plugins.record.replaying import launch_replay

T = TypeVar("T")


def export(
    file: Path,
    pipeline: Path | None = None,
    /,
    *,
    to: Path | None = None,
    format: Literal["csv", "parquet"] = "csv",
    video: str | None = None,
    overrides: Overrides = (),
) -> int:
    """Write a recording's channels as tables, and its depth as clips; or a renderer as a video.

    Args:
        file: A recording.
        pipeline: For a video. Without it, the one that was recorded.
        to: A folder. By default it is named after the recording. Nothing in it is overwritten.
        format: Of the tables.
        video: A renderer, to be drawn again as NODE.mp4.
    """
    if video:
        return _export_video(file, pipeline, video, to or Path(file.stem), overrides)
    if pipeline or overrides:
        raise SensepipeError("a pipeline, and --set, are only for --video. Tables need neither.")
    if format == "parquet" and not find_spec("pyarrow"):
        raise SensepipeError("Parquet needs pyarrow: pip install pyarrow")
    recording, folder = Recording(file), to or Path(file.stem)
    for warning in recording.warnings():
        print(warning, file=sys.stderr)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with Progress(console=Console(stderr=True), transient=True) as bars:
            written = list(_Exporter(recording, folder, bars).write_all(format))
    except OSError as error:
        raise BadFile(error.filename or folder, f"cannot be written: {error.strerror}.") from None
    print(*written, sep="\n")
    return 0


class _Exporter:
    def __init__(self, recording: Recording, folder: Path, bars: Progress) -> None:
        self._recording, self._folder, self._bars = recording, folder, bars

    def write_all(self, format: str) -> Iterator[Path]:
        write = sheets.write_csv if format == "csv" else sheets.write_parquet
        for channel, schema in self._recording.channels.items():
            rows = self._recording.rows
            columns = sheets.columns_of(self._shown(f"Reading {channel}", rows(channel), _sent))
            path = self._unused(channel, f".{format}")
            write(path, columns, self._shown(path.name, rows(channel), _sent))
            yield path
            if schema and "DepthFrame" in kinds_in(schema):
                yield from self._write_clip(channel)
        if gaps := list(map(msgspec.structs.asdict, self._recording.gaps)):
            path = self._unused("gaps", f".{format}")
            write(path, {"channel": str, "lost": int, "before": float}, iter(gaps))
            yield path

    def _write_clip(self, channel: str) -> Iterator[Path]:
        from PIL import Image

        clip, first, frames = self._unused(channel, ""), None, 0
        times = array("d")
        for frame in self._shown(
            f"{clip.name}/", self._recording.messages(channel, DepthFrame), lambda f: f.time
        ):
            first, frames = first or frame, frames + 1
            times.append(frame.time)
            for folder, pixels in [(clip, frame.depth), (clip / "color", frame.color)]:
                if pixels is not None:
                    folder.mkdir(exist_ok=True)
                    Image.fromarray(pixels).save(folder / f"{frames - 1:06}.png", compress_level=1)
        if first:
            intervals = np.diff(times)
            usual = float(np.median(intervals)) if frames > 1 else 0
            if (intervals > 1.8 * usual).any():
                self._bars.console.print(f"{channel} has gaps. Its table gives each frame's time.")
            rate = round(1 / usual, 3) if usual > 0 else 30
            camera = {
                **msgspec.structs.asdict(first.intrinsics),
                "scale": first.scale,
                "rate": rate,
            }
            (clip / "camera.json").write_text(json.dumps(camera) + "\n")
            yield clip

    def _shown(self, label: str, items: Iterable[T], time_of: Callable[[T], float]) -> Iterator[T]:
        job, shown_at = self._bars.add_task(escape(label), total=self._recording.seconds), 0.0
        for item in items:
            if time_of(item) > shown_at + 0.1:
                self._bars.update(job, completed=(shown_at := time_of(item)))
            yield item
        self._bars.remove_task(job)

    def _unused(self, stem: str, suffix: str) -> Path:
        paths = (self._folder / f"{stem}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
        return next(path for path in paths if not path.exists())


def _sent(row: dict[str, Any]) -> float:
    return float(row["sent"])


def _export_video(
    file: Path, pipeline: Path | None, node: str, folder: Path, overrides: tuple[str, ...]
) -> int:
    def film(graph: Graph) -> None:
        renderers = [name for name, facts in survey(graph).items() if facts.kind == "Renderer"]
        if node not in renderers:
            raise SensepipeError(f'there is no renderer "{node}". {suggest(node, renderers)}')
        name = graph.unused_name("video")
        graph.nodes[name] = {"type": "record.video", "in": {"photos": f"{node}.photos"}}
        graph.nodes[name]["expects"] = Recording(file).seconds
        graph.set([f"{name}.file={json.dumps(str(folder / f'{node}.mp4'), ensure_ascii=False)}"])

    flags = Flags(overrides=overrides, headless=True, virtual=True)
    return int(launch_replay(file, pipeline, 1, 0, flags, film)["status"])
