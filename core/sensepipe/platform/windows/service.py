"""A task for Task Scheduler, as a Windows service could open no window."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from sensepipe.errors import SensepipeError

# It is ASCII and declares no encoding, so it is right however a shell's > chooses to save it.
# RestartOnFailure does not cover a program that exits, so a trigger tries again each minute.
_TASK = """\
<!-- To start this at each login, save it as {name}.xml. Then, in PowerShell as an administrator:

  Register-ScheduledTask -TaskName {name} -Xml (Get-Content -Raw {name}.xml) -Force
  Start-ScheduledTask {name}

To stop it: Disable-ScheduledTask {name}; Stop-ScheduledTask {name}
-->
<Task version="1.3" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>The kiosk {name}</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <UserId>{user}</UserId>
    </LogonTrigger>
    <TimeTrigger>
      <StartBoundary>2000-01-01T00:00:00</StartBoundary>
      <Repetition>
        <Interval>PT1M</Interval>
      </Repetition>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <IdleSettings>
      <StopOnIdleEnd>false</StopOnIdleEnd>
    </IdleSettings>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{command}</Command>
      <Arguments>{arguments}</Arguments>
      <WorkingDirectory>{folder}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
"""
_LONGEST_PATH = 260  # the schema's pathType
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def service_definition(name: str, python: Path, arguments: Sequence[str], folder: Path) -> str:
    """Has the system keep Python running in a folder, from the user's login on.

    Its first lines say how to install it. `name` has only ASCII letters, digits, - and _.
    """
    windowless = python.with_name("pythonw.exe")  # or a console would cover the picture
    command = f'"{windowless if windowless.exists() else python}"'
    for path in (command, str(folder)):
        if len(path) > _LONGEST_PATH:
            raise SensepipeError(f"{path}: a task's paths have at most {_LONGEST_PATH} characters.")
    user = "\\".join(filter(None, [os.environ.get("USERDOMAIN"), os.getlogin()]))
    texts = {"command": command, "arguments": subprocess.list2cmdline(arguments), "user": user}
    texts["folder"] = str(folder)
    return _TASK.format(name=name, **{key: _as_xml(text) for key, text in texts.items()})


def _as_xml(text: str) -> str:
    if found := _NOT_IN_XML.search(text):
        raise SensepipeError(f"a task cannot hold the character {found[0]!a}, in {text!a}.")
    # Task Scheduler expands these, and has no escape for them.
    variables = [f"%{name}%" for name in os.environ if f"%{name}%" in text.upper()]
    if expanded := variables or re.findall(r"(?i)\$\(Arg\d+\)", text):
        raise SensepipeError(
            f"Task Scheduler would replace {expanded[0]} in {text}. Choose a name without that."
        )
    escaped = escape(text, {"\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})
    return escaped.encode("ascii", "xmlcharrefreplace").decode()
