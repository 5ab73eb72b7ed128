"""Arguments that several subcommands take."""

from pathlib import Path
from typing import Annotated

import typer

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A TOML file here, or the name of a shipped one.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NODE.KEY=VALUE", help="Change one value. May be repeated."),
]
