"""A systemd unit for a user's own manager, by systemd.service(5) and systemd.syntax(7)."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# What means the same with no quotes or escapes, which a program's name and a folder cannot have.
_PLAIN_PATH = re.compile(r"[\w/.+@ -]*[\w/.+@-]")
_IN_FOLDER = ["/bin/sh", "-c", 'cd "$0" && exec "$@"']

_UNIT = """\
# To start this at each login, save it as {name}.service, and then:
#
#   install -D -m 644 -t ~/.config/systemd/user {name}.service
#   systemctl --user daemon-reload
#   systemctl --user enable --now {name}
#
# To stop it: systemctl --user disable --now {name}

[Unit]
Description=The kiosk {name}
After=graphical-session.target
StartLimitIntervalSec=0

[Service]
Type=notify
{command}
Environment={display}
Restart=always
RestartSec=5
TimeoutStartSec=180
WatchdogSec=30
# Only the supervisor is told to stop, so that it can stop its nodes in order.
KillMode=mixed
TimeoutStopSec=15
SuccessExitStatus=143
# A core dump could hold pictures of visitors.
LimitCORE=0

[Install]
WantedBy=default.target
"""


def service_definition(name: str, python: Path, arguments: Sequence[str], folder: Path) -> str:
    """Has the system keep Python running in a folder, from the user's login on.

    Its first lines say how to install it. `name` has only ASCII letters, digits, - and _.
    """
    words = [str(python), *arguments]
    is_plain = _PLAIN_PATH.fullmatch(str(python)) and _PLAIN_PATH.fullmatch(str(folder))
    lines = [f"WorkingDirectory={folder}"] if is_plain else []
    words = words if is_plain else [*_IN_FOLDER, str(folder), *words]
    lines.append("ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in words))
    display = os.environ.get("DISPLAY", "")
    local_display = display if display.startswith(":") else ":0"  # and not that of `ssh -X`
    return _UNIT.format(
        name=name, command="\n".join(lines), display=_quoted(f"DISPLAY={local_display}")
    )


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.:=+-]+", word):
        return word
    return '"' + "".join(map(_escaped, word)).replace("%", "%%") + '"'


def _escaped(letter: str) -> str:
    if letter in '"\\':
        return f"\\{letter}"
    return letter if letter.isprintable() else "".join(f"\\x{b:02x}" for b in os.fsencode(letter))
