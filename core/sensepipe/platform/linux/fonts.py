"""Where fonts are kept, which to prefer, and how to get more."""

import os
from pathlib import Path

DEFAULT_FONT_FILES = (
    "truetype/dejavu/DejaVuSans.ttf",
    "dejavu-sans-fonts/DejaVuSans.ttf",
    "TTF/DejaVuSans.ttf",
    "truetype/DejaVuSans.ttf",
)
"""Where the default font may be within a font folder, so that it is found with no search."""
PREFERRED_FONTS = {
    "sans-serif": ("DejaVu Sans", "Noto Sans", "Liberation Sans"),
    "serif": ("DejaVu Serif", "Noto Serif", "Liberation Serif"),
    "monospace": ("DejaVu Sans Mono", "Noto Sans Mono", "Liberation Mono"),
    "Hani": ("Noto Sans CJK SC", "WenQuanYi Micro Hei"),
    "Jpan": ("Noto Sans CJK JP", "IPAexGothic", "VL PGothic"),
    "Hang": ("Noto Sans CJK KR", "NanumGothic"),
}
"""Families, best first, for CSS's generic names and for some of ISO 15924's scripts."""

_PACKAGES = {
    **dict.fromkeys(["Hani", "Jpan", "Hang", "Bopo"], "fonts-noto-cjk"),
    "Zsye": "fonts-noto-color-emoji",
    "Latn": "fonts-dejavu-core fonts-noto-core",
}


def font_folders() -> list[Path]:
    """The user's own come first. They may not exist, and may have folders within them."""
    own = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    folders = [f"{own}/fonts", "~/.fonts", *(f"{each}/fonts" for each in shared.split(":") if each)]
    return [Path(folder).expanduser() for folder in folders]


def font_advice(script: str) -> str:
    """How to install a font for a script, given by its ISO 15924 code. "Zsye" is emoji."""
    return f"On Debian or Ubuntu: sudo apt-get install {_PACKAGES.get(script, 'fonts-noto-core')}"
