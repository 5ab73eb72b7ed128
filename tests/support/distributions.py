"""Plugins that are installed for one test's `pipe` command alone."""

import textwrap


def install(pipe, name, source=None):
    """Lay out a distribution, as an installer would. Returns the folder that holds its module."""
    site = pipe.folder / "site"
    pipe.environment["PYTHONPATH"] = str(site)
    (info := site / f"{name}-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[sensepipe]\n{name} = {name}\n")
    if source is not None:
        (site / f"{name}.py").write_text(textwrap.dedent(source), "utf-8")
    return site
