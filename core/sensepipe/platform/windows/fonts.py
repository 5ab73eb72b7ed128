"""Where fonts are kept, which to prefer, and how to get more."""

import os
from pathlib import Path

DEFAULT_FONT_FILES = ("segoeui.ttf", "arial.ttf")
"""Where the default font may be within a font folder, so that it is found with no search."""
PREFERRED_FONTS = {
    "sans-serif": ("Segoe UI", "Arial"),
    "serif": ("Times New Roman", "Georgia"),
    "monospace": ("Consolas", "Courier New"),
    "Hani": ("Microsoft YaHei", "Microsoft JhengHei"),
    "Jpan": ("Yu Gothic", "MS Gothic"),
    "Hang": ("Malgun Gothic",),
}
"""Families, best first, for CSS's generic names and for some of ISO 15924's scripts."""


def font_folders() -> list[Path]:
    """The user's own come first. They may not exist, and may have folders within them."""
    own = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    system = os.environ.get("WINDIR") or "C:/Windows"
    return [Path(own, "Microsoft/Windows/Fonts").expanduser(), Path(system, "Fonts")]


def font_advice(script: str) -> str:
    """How to install a font for a script, given by its ISO 15924 code. "Zsye" is emoji."""
    return "In Settings, under Optional features, add the Supplemental Fonts for its language."
