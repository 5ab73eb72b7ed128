"""`pipe view`."""

import json
from pathlib import Path

from sensepipe import BadPipeline, SensepipeError
from sensepipe.tools import Plugins, RunOptions, launch, read


def view(model: Path, /, *, options: RunOptions) -> int:
    """Show a model in a window that follows your head, or else the mouse. It runs view.toml.

    Args:
        model: A glTF, OBJ, PLY, STL or OFF file, or a shape such as rabbit.
    """
    pipeline = Path(Plugins.installed().pipelines.target("view.toml"))
    settings = {"model.mesh": model.as_posix(), "window.title": model.name}
    own = [f"{key}={json.dumps(text, ensure_ascii=False)}" for key, text in settings.items()]
    try:
        return int(launch(lambda: read(pipeline, [*own, *options.overrides]), options)["status"])
    except BadPipeline as error:
        for place, text in error.problems:
            if place.endswith("model.mesh"):
                raise SensepipeError(text) from None
        raise
