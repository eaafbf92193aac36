"""Contact sheets, for looking at many layouts at once."""

from collections.abc import Sequence

from PIL import Image, ImageOps


def contact_sheet(pictures: Sequence[Image.Image], columns: int = 7, cell: int = 260) -> Image.Image:
    rows = -(-len(pictures) // columns)
    sheet = Image.new("RGB", (columns * cell, rows * cell), "#7a7a7a")
    for index, picture in enumerate(pictures):
        small = ImageOps.contain(picture, (cell - 8, cell - 8), Image.Resampling.LANCZOS)
        row, column = divmod(index, columns)
        sheet.paste(
            small, (column * cell + (cell - small.width) // 2, row * cell + (cell - small.height) // 2)
        )
    return sheet
