"""Draws docs/posters.jpg from the example photos: python -m scripts.readme_picture"""

import json
from pathlib import Path

from PIL import Image, ImageOps

import ralf_jax

ROOT = Path(__file__).parents[1]
HEIGHT, GAP = 400, 12
WORDS = {
    "coffee": ("Slow mornings", "Espresso from seven", "See the menu"),
    "astronaut": ("Meet the crew", "Talks every Friday", "Save a seat"),
}


def main() -> None:
    designer, examples = ralf_jax.load(), ROOT / "examples"
    posters = [designer.generate(examples / "rocket.jpg", examples / "brief.json")[0]]
    for name, words in WORDS.items():
        logo, *texts = json.loads((examples / "brief.json").read_bytes())["elements"]
        brief = [{**text, "text": own} for text, own in zip(texts, words, strict=True)]
        posters += designer.generate(
            examples / f"{name}.jpg", [{**logo, "image": examples / "logo.svg"}, *brief], 1
        )
    images = [ImageOps.contain(poster.to_image(), (9 * HEIGHT, HEIGHT)) for poster in posters]
    sheet, left = Image.new("RGB", (sum(image.width + GAP for image in images) - GAP, HEIGHT), "white"), 0
    for image in images:
        sheet.paste(image, (left, 0))
        left += image.width + GAP
    sheet.save(ROOT / "docs/posters.jpg", quality=88)


if __name__ == "__main__":
    main()
