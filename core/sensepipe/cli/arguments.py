"""Arguments that several subcommands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

File = Annotated[Path, Parameter(help="A TOML file here, or the name of a shipped one.")]
Overrides = Annotated[
    tuple[str, ...],
    Parameter("--set", show_default=False, help="Change one value: node.key=value. Repeatable."),
]
