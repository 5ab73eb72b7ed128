"""`pipe export`."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import msgspec
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from sensepipe import BadFile, ColorFrame, DepthFrame, SensepipeError, raw_from, schema_of, unpack
from sensepipe.platform import install_command
from sensepipe.tools import Graph, Overrides, RunOptions, suggest, survey
from sensepipe_plugins.record.clip_writer import ClipWriter
from sensepipe_plugins.record.columns import Columns
from sensepipe_plugins.record.format import RecordedMessage, is_color_frame
from sensepipe_plugins.record.layout import Layout, TableLayout
from sensepipe_plugins.record.recording import Recording
from sensepipe_plugins.record.replaying import launch_replay
from sensepipe_plugins.record.staging import Staging
from sensepipe_plugins.record.table_files import TableWriter

Batch = Columns | RecordedMessage


def export(
    file: Path,
    pipeline: Path | None = None,
    /,
    *,
    to: Path | None = None,
    format: Literal["csv", "parquet"] = "csv",
    wall_time: bool = False,
    video: str | None = None,
    overrides: Overrides = (),
) -> int:
    """Write a recording's channels as tables, and its cameras' as clips; or a renderer as a video.

    Args:
        file: A recording.
        pipeline: For a video. Without it, the one that was recorded.
        to: A folder. By default it is named after the recording. Nothing in it is overwritten.
        format: Of the tables.
        wall_time: Give each row the date and time of its `time` too, in UTC.
        video: A renderer, to be drawn again as NODE.mp4.
    """
    if video and wall_time:
        raise SensepipeError("--wall-time is for tables. Leave it out with --video.")
    if video:
        return _export_video(file, pipeline, video, to or Path(file.stem), overrides)
    if pipeline or overrides:
        raise SensepipeError("a pipeline, and --set, are only for --video. Tables need neither.")
    if format == "parquet" and not find_spec("pyarrow"):
        raise SensepipeError(f"Parquet needs pyarrow: {install_command('pyarrow')}")
    recording, folder = Recording(file), to or Path(file.stem)
    if wall_time:
        recording.wall_time(0)  # which refuses a recording that has none
    for warning in recording.warnings():
        print(warning, file=sys.stderr)
    with (
        _staging(folder) as staging,
        Progress(console=Console(stderr=True), transient=True) as bars,
    ):
        _Exporter(recording, format, wall_time, staging, bars).write_all()
        written = staging.publish()
    print(*written, sep="\n")
    return 0


@contextmanager
def _staging(folder: Path) -> Iterator[Staging]:
    try:
        with closing(Staging(folder)) as staging:
            yield staging
    except OSError as error:
        raise BadFile(folder, f"cannot be written: {error.strerror}.") from None


class _Exporter:
    def __init__(
        self, recording: Recording, format: str, wall_time: bool, staging: Staging, bars: Progress
    ) -> None:
        self._has_wall_time = wall_time
        self._recording, self._format, self._staging, self._bars = recording, format, staging, bars

    def write_all(self) -> None:
        for channel in self._recording.channels:
            self._write_channel(channel, self._recording.layout(channel))
        if self._recording.gaps:
            columns = {"channel": str, "lost": int, "before": float}
            with closing(TableWriter(columns, self._format, self._staging.group("gaps"))) as table:
                for gap in self._recording.gaps:
                    table.write(msgspec.structs.asdict(gap))

    def _write_channel(self, channel: str, layout: Layout) -> None:
        new_file = self._staging.group(channel)

        def writer_for(table: TableLayout) -> TableWriter:
            infix = f".{table.name}" if table.name else ""
            return TableWriter(table.columns, self._format, lambda ending: new_file(infix + ending))

        dated = {own: own.add("wall_time", str) for own in layout.tables if self._has_wall_time}
        with ExitStack() as files:
            writers = {own: files.enter_context(closing(writer_for(own))) for own in layout.tables}
            write_frame = self._open_clip(channel, files) if layout.has_clip else None
            main = layout.tables[0]
            for batch in self._shown(channel, self._recording.batches(channel, layout)):
                if not isinstance(batch, RecordedMessage):
                    if dated:
                        batch[dated[main]] = list(map(self._wall_time, batch["time"]))
                    writers[main].write_columns(batch)
                    continue
                for table, row in layout.rows_of(batch.fields, batch.sent):
                    if dated:
                        row[dated[table]] = self._wall_time(row["time"])
                    writers[table].write(row)
                if write_frame:
                    write_frame(batch)

    def _wall_time(self, time: float) -> str | None:
        try:
            return self._recording.wall_time(time).isoformat(timespec="microseconds")
        except (ValueError, OverflowError):  # a node may give a message any time at all
            return None

    def _open_clip(self, channel: str, files: ExitStack) -> Callable[[RecordedMessage], None]:
        schema = self._recording.channels[channel] or ""
        kind: Any = ColorFrame if is_color_frame(schema) else DepthFrame
        self._recording.check_fields(channel, schema_of(kind))
        clip = files.enter_context(closing(ClipWriter(lambda: self._staging.group(channel)(""))))
        return lambda entry: clip.write(unpack(raw_from(entry.fields, schema), kind))

    def _shown(self, label: str, batches: Iterable[Batch]) -> Iterator[Batch]:
        job, shown_at = self._bars.add_task(escape(label), total=self._recording.seconds), 0.0
        for batch in batches:
            sent = batch.sent if isinstance(batch, RecordedMessage) else batch["sent"][-1]
            if sent > shown_at + 0.1:
                self._bars.update(job, completed=(shown_at := sent))
            yield batch
        self._bars.remove_task(job)


def _export_video(
    file: Path, pipeline: Path | None, node: str, folder: Path, overrides: tuple[str, ...]
) -> int:
    recording = Recording(file)

    def add_video(path: Path, graph: Graph) -> None:
        renderers = [name for name, facts in survey(graph).items() if facts.kind == "Renderer"]
        if node not in renderers:
            raise SensepipeError(f'there is no renderer "{node}". {suggest(node, renderers)}')
        name = graph.unused_name("video")
        graph.nodes[name] = {"type": "record.video", "in": {"photos": f"{node}.photos"}}
        graph.nodes[name]["expects"] = recording.seconds - recording.about.starts_at
        graph.set([f"{name}.file={json.dumps(str(path), ensure_ascii=False)}"])

    options = RunOptions(overrides=overrides, headless=True, virtual=True)
    with _staging(folder) as staging:
        amend = partial(add_video, staging.group(node)(".mp4"))
        if not (status := launch_replay(file, pipeline, 1, 0, options, amend)["status"]):
            print(*staging.publish())
    return int(status)
