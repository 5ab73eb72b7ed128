"""Runs a check from the terminal, and reports on it however it ends."""

import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from shutil import get_terminal_size
from tempfile import TemporaryDirectory
from typing import NoReturn

import msgspec

from sensepipe import platform
from sensepipe.tools import RunOptions, launch
from sensepipe_plugins.workbench.hardware_check import report
from sensepipe_plugins.workbench.hardware_check.findings import Finding, Verdict, have_passed
from sensepipe_plugins.workbench.hardware_check.force import STRONGEST
from sensepipe_plugins.workbench.hardware_check.profiles import STYLUS
from sensepipe_plugins.workbench.hardware_check.wiring import GUIDE, DeviceUnderTest, identify

PASSED, FAILED, INCOMPLETE = 0, 1, 3
MOST_EVENTS, LONGEST_EVENT = 100, 2000
_OUTCOMES = {PASSED: "passed", FAILED: "failed", INCOMPLETE: "was not completed"}
_CONSENT = f"""
It has passed so far, with no force. Next it can push your hand to and fro, by {STRONGEST:g} N at
most, to see which way its motors go. Know where its power switch is, keep your face out
of its reach, and hold it until the end. Ctrl-C ends the force at once.
Type yes and press Enter to go on, or just press Enter to leave that out."""


def check_hardware(
    node_type: str, settings: Sequence[str], output: str | None, buttons: bool, options: RunOptions
) -> int:
    """Returns the exit status."""
    check = _Check(identify(node_type, settings, output), buttons, options)
    path = report.reserve(node_type)
    try:
        with platform.stop_requests_to(_interrupt):
            check.run()
    except _Interrupted as interruption:
        check.interrupted_with = interruption.args[0]
    finally:
        report.write(path, check.as_report())
    check.show_findings()
    print(f"\nThe check {check.outcome}. Its report, to attach to a bug, is {path.absolute()}")
    return check.status


class _Interrupted(BaseException):
    """Its argument is the exit status."""


def _interrupt(status: int) -> NoReturn:
    raise _Interrupted(status)


def _in_one_line(failure: str) -> str:
    is_traceback = "Traceback" in failure
    return failure.rpartition("\n")[2] if is_traceback else " ".join(failure.split())


class _Check:
    def __init__(self, device: DeviceUnderTest, buttons: bool, options: RunOptions) -> None:
        self.interrupted_with = 0
        self._device, self._buttons, self._options = device, buttons, options
        self._findings: list[Finding] = []
        self._shown = 0
        self._events: list[str] = []
        self._traces: dict[str, list[str]] = {}
        self._driver_said = ""
        self._environment = report.environment(device.cls)

    @property
    def status(self) -> int:
        if self.interrupted_with:
            return self.interrupted_with
        if any(finding.verdict == "FAULT" for finding in self._findings):
            return FAILED
        return PASSED if have_passed(self._findings) else INCOMPLETE

    @property
    def outcome(self) -> str:
        return _OUTCOMES.get(self.status, "was interrupted")

    def run(self) -> None:
        device = self._device
        port = device.output.partition(".")[2]
        print(f"Checking the {port} of {device.node_type}, as a {device.profile.kind}.")
        if device.is_simulated:
            print("This device is simulated, so the check says nothing of any hardware.")
        print("It takes a minute or two. Distances may be rough. Ctrl-C ends it.\n", flush=True)
        self._run_guide(with_force=False)
        if not self._buttons:
            self._add("buttons", "note", "they were not tried, as you asked.")
        if device.profile is not STYLUS:
            return
        if not device.takes_forces:
            self._add("force", "note", "it is not a StylusLoop, so none was tried.")
        elif not have_passed(self._findings):
            self._add("force", "note", "none was given, as the rest has not passed.")
        elif self._user_agrees():
            self._run_guide(with_force=True)
        else:
            self._add("force", "note", "none was given, as you did not agree. It is still untried.")

    def show_findings(self) -> None:
        """Those that have not been shown yet."""
        print()
        for finding in self._findings[self._shown :]:
            line = f"{finding.verdict:7} {finding.topic}: {finding.text}"
            wrapped = textwrap.fill(line, get_terminal_size().columns, subsequent_indent=" " * 8)
            print(wrapped if sys.stdout.isatty() else line)
        self._shown = len(self._findings)

    def as_report(self) -> dict[str, object]:
        device = self._device
        return {
            "outcome": self.outcome,
            **self._environment,
            "device": {
                "type": report.anonymous(device.node_type),
                "kind": device.profile.kind,
                "output": device.output.partition(".")[2],
                "settings": [report.public_setting(setting) for setting in device.settings],
                "simulated": device.is_simulated,
                "virtual_time": self._options.virtual,
            },
            "findings": self._findings,
            "events": self._events,
            "trace": {"columns": report.COLUMNS, **self._traces},
        }

    def _user_agrees(self) -> bool:
        self.show_findings()
        print(_CONSENT, flush=True)
        typed = sys.stdin.buffer.readline() if sys.stdin else b""
        return typed.decode("utf-8-sig", "replace").strip().lower() in ("yes", "y")

    def _run_guide(self, with_force: bool) -> None:
        self._driver_said = ""
        with TemporaryDirectory() as folder:
            file, results = Path(folder, "results"), report.Results()
            graph = self._device.graph(file, buttons=self._buttons, with_force=with_force)
            run = launch(lambda: graph, self._options, on_event=self._on_event)
            if file.exists():
                results = msgspec.msgpack.decode(file.read_bytes(), type=report.Results)
        self._findings += results.findings
        self._traces["with force" if with_force else "without force"] = results.trace
        cause = report.anonymous(_in_one_line(self._driver_said))
        if run["status"] > 128:
            self._add("check", "unsure", "it was interrupted.")
            raise _Interrupted(run["status"])
        if run["status"] and not run["seconds"]:
            self._add("device", "FAULT", f"it did not open, so nothing was checked: {cause}")
        elif run["status"]:
            self._add("driver", "FAULT", f"it failed after {run['seconds']:.0f} s: {cause}")
        elif not results.is_complete:
            self._add("check", "unsure", "the device ended the run before the last step.")

    def _on_event(self, time: float, node: str, text: str) -> None:
        print(text if node == GUIDE else f"    {node}: {text}", flush=True)
        if node != GUIDE:
            self._driver_said = text
        self._events.append(f"{time:.1f} s, {node}: {report.anonymous(text)[-LONGEST_EVENT:]}")
        if len(self._events) > MOST_EVENTS:  # the first and the last tell the most
            del self._events[MOST_EVENTS // 2]

    def _add(self, topic: str, verdict: Verdict, text: str) -> None:
        self._findings.append(Finding(topic, verdict, text))
