"""Draws docs/posters.jpg and docs/styles.jpg: python -m scripts.studies.readme_picture"""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

import ralf_jax
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.campaign.specimens import BRIEF, PHOTO, specimen_sheet, specimens

DOCS = Path(__file__).parents[2] / "docs"
WIDTH, GAP = 1600, 14
ROWS = (
    (("retail", "square"), ("editorial", "story"), ("playful", "portrait"), ("event", "half-page")),
    (("luxury", "landscape"), ("modern", "square")),
    (("technical", "leaderboard"),),
)


def main() -> None:
    designer, brief = ralf_jax.load(), load_brief(BRIEF)
    whole = designer.look(PHOTO)

    def best(style: str, size: str) -> Image.Image:
        design = designer.lay_out(designer.fit(whole, size, brief), brief.in_style(style), n=1)[0]
        return design.to_image()

    rows = [_row([best(*each) for each in row]) for row in ROWS]
    sheet, top = Image.new("RGB", (WIDTH, sum(row.height + GAP for row in rows) - GAP), "white"), 0
    for row in rows:
        sheet.paste(row, (0, top))
        top += row.height + GAP
    sheet.save(DOCS / "posters.jpg", quality=88, subsampling=0)
    specimen_sheet(specimens(designer)).save(DOCS / "styles.jpg", quality=85)


def _row(pictures: Sequence[Image.Image]) -> Image.Image:
    """At the one height at which they fill the sheet's width."""
    aspects = [picture.width / picture.height for picture in pictures]
    height = round((WIDTH - GAP * (len(pictures) - 1)) / sum(aspects))
    row, left = Image.new("RGB", (WIDTH, height), "white"), 0
    for picture, aspect in zip(pictures, aspects, strict=True):
        row.paste(picture.resize((round(aspect * height), height), Image.Resampling.LANCZOS), (left, 0))
        left += round(aspect * height) + GAP
    return row


if __name__ == "__main__":
    main()
