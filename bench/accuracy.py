"""The tracker's accuracy on the data in SENSEPIPE_DATA, with pictures of its misses in out/."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from common import data_folder, print_table
from sensepipe import BONES
from support.accuracy import SETS, Miss

TILE, COLUMNS, MOST = (320, 240), 6, 24


def picture_of(miss: Miss) -> Image.Image:
    """The frame of a miss, with what was found marked on it."""
    metres = miss.frame.depth * miss.frame.scale
    # Bands every half metre keep the shape of far people visible.
    shade = np.where(metres > 0, 230 - 25 * metres.clip(0, 6) - 140 * (metres % 0.5), 0)
    picture = Image.fromarray(shade.astype(np.uint8)).convert("RGB").resize(TILE)
    pen = ImageDraw.Draw(picture)
    for body in miss.seen.bodies:
        pixels = {
            name: tuple(miss.frame.intrinsics.pixel(point) * TILE / metres.shape[::-1])
            for name, point in body.joints.items()
        }
        for ends in BONES:
            if pixels.keys() >= set(ends):
                pen.line([pixels[end] for end in ends], "yellow")
        for name, pixel in pixels.items():
            pen.circle(pixel, 2, {"left": "red", "right": "lime"}.get(name.split("_")[0], "yellow"))
    pen.text((4, 4), miss.label, "cyan", font_size=15)
    return picture


def save_sheet(misses: list[Miss], path: Path) -> None:
    """Saves a contact sheet of some of the misses."""
    chosen = misses[:: -(-len(misses) // MOST)]
    sheet = Image.new("RGB", (TILE[0] * COLUMNS, TILE[1] * -(-len(chosen) // COLUMNS)))
    for index, miss in enumerate(chosen):
        sheet.paste(picture_of(miss), (index % COLUMNS * TILE[0], index // COLUMNS * TILE[1]))
    path.parent.mkdir(exist_ok=True)
    sheet.save(path)


def main(names: list[str]) -> None:
    data = data_folder()
    rows = []
    for name in names or SETS:
        score = SETS[name](data)
        figures = [f"{key} {share:.1%}" for key, share in score.shares.items()]
        figures += [f"{key} {degrees:.1f} degrees" for key, degrees in score.medians.items()]
        rows.append([name, ", ".join(figures)])
        if score.misses:
            save_sheet(score.misses, Path(f"out/misses-{name}.png"))
    print_table(["Data", "Right"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
