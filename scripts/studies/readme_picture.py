"""Draws docs/posters.jpg: python -m scripts.studies.readme_picture"""

from pathlib import Path

from PIL import Image, ImageOps

import ralf_jax

ROOT = Path(__file__).parents[2]
WIDTHS, HEIGHT, GAP = (640, 284, 427), 427, 12


def main() -> None:
    designer, photo = ralf_jax.load(), Image.open(ROOT / "examples/rocket.jpg")
    sheet, left = Image.new("RGB", (sum(WIDTHS) + 2 * GAP, HEIGHT), "white"), 0
    for width in WIDTHS:
        best = designer.generate(ImageOps.fit(photo, (width, HEIGHT)), ROOT / "examples/brief.json")[0]
        sheet.paste(best.to_image(), (left, 0))
        left += width + GAP
    sheet.save(ROOT / "docs/posters.jpg", quality=92, subsampling=0)


if __name__ == "__main__":
    main()
