"""Reads the paths in a pipeline, which may have been written on another system."""

from pathlib import Path, PureWindowsPath

from sensepipe import platform
from sensepipe.errors import closest


def joined(folder: str | Path, written: str | Path) -> Path:
    """Backslashes part folders on any system. Raises RuntimeError for an unknown user's `~`."""
    path = platform.long_path(written)
    if isinstance(written, str):
        path = platform.long_path(path.as_posix().replace("\\", "/"))
    return platform.long_path(folder) / path.expanduser()


def find(folder: str | Path, written: str | Path) -> Path:
    """The file or folder that a pipeline means. Raises ValueError with what to tell the user."""
    try:
        literal = platform.long_path(folder) / platform.long_path(written).expanduser()
        if problem := platform.path_problem(str(written)):
            advice = "Write it relative to the pipeline's folder, or give it with --set."
            raise ValueError(f'"{written}" {problem}. {advice}')
        if written != "" and literal.exists():
            return literal
        path = _in_any_case(joined(folder, written))
        if written != "" and path.exists():
            return path
        match = closest(path.name, (other.name for other in path.parent.glob("*")))
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"{written} cannot be opened: {reason}.") from None
    start = "" if Path(written).is_absolute() else f" Paths here start from {folder}."
    hint = f" Did you mean {match}?" if match else start
    raise ValueError(f'there is no file or folder "{written}".{hint}')


def output(folder: str | Path, written: str | Path, is_confined: bool) -> Path:
    """Where to write. A confined file stays in the folder. Raises ValueError, as `find` does."""
    if is_confined:
        return platform.long_path(folder) / platform.portable_name(PureWindowsPath(written).name)
    if problem := platform.path_problem(str(written)):
        raise ValueError(f'"{written}" {problem}.')
    return joined(folder, written)


def _in_any_case(path: Path) -> Path:
    """Windows ignores case, so what was written there may differ from the names on the disk."""
    if path.exists() or path.parent == path:
        return path
    parent, name = _in_any_case(path.parent), platform.folded_name(path.name)
    if (parent / path.name).exists():
        return parent / path.name
    matches = [each for each in parent.glob("*") if platform.folded_name(each.name) == name]
    if len(matches) > 1:
        names = " or ".join(sorted(each.name for each in matches))
        raise ValueError(f'"{path.name}" could mean {names}. Write it in the right case.')
    return matches[0] if matches else parent / path.name
