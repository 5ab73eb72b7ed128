"""Has every process import the modules that `scripts/sanitize` built with the thread sanitizer."""

import os
import sys
from importlib.util import spec_from_file_location
from pathlib import Path

BUILT = {file.name.partition(".")[0]: file for file in Path(os.environ["SANITIZED"]).rglob("_*.so")}


class SanitizedFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        file = BUILT.get(name.rpartition(".")[2]) if name.startswith("sensepipe") else None
        return file and spec_from_file_location(name, file)


sys.meta_path.insert(0, SanitizedFinder)
