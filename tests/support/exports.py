"""Exports a recording as a user would."""

from support.command import Pipe


def exported_lab(folder, nodes):
    """The folder that `pipe export` makes of a virtual run of the `Lab` in `nodes`."""
    pipe = Pipe(folder)
    pipe.write('nodes.lab.type = "mine:Lab"', nodes)
    pipe("run", "p.toml", "--virtual-time", "--record", "visit.mcap")
    pipe("export", "visit.mcap")
    return folder / "visit"
