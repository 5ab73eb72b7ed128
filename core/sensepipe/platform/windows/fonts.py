"""Where fonts are kept, which to prefer, and how to get more."""

import os
from pathlib import Path

DEFAULT_FONT_FILES = ("segoeui.ttf", "arial.ttf")
"""Where the default font may be within a font folder, so that it is found with no search."""
PREFERRED_FONTS = {
    "sans-serif": ("Segoe UI", "Arial", "Nirmala UI", "Leelawadee UI", "Segoe UI Symbol"),
    "serif": ("Times New Roman", "Georgia"),
    "monospace": ("Consolas", "Courier New"),
    "Hani": ("Microsoft YaHei", "Microsoft JhengHei"),
    "Jpan": ("Yu Gothic", "Meiryo"),
    "Hang": ("Malgun Gothic",),
}
"""Families, best first, for CSS's generic names and for some of ISO 15924's scripts."""


def font_folders() -> list[Path]:
    """The user's own come first. They may not exist, and may have folders within them."""
    own = Path(os.environ.get("LOCALAPPDATA") or "~/AppData/Local").expanduser()
    system = Path(os.environ.get("WINDIR") or "C:/Windows")
    return [own / "Microsoft/Windows/Fonts", system / "Fonts"]


def font_advice(script: str) -> str:
    """How to install a font for a script, given by its ISO 15924 code. "Zsye" is emoji."""
    if script == "Zsye":
        return "Update Windows, or install the font Noto Color Emoji."
    return "In Settings, add the language's Supplemental Fonts under Optional features."
