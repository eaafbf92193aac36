"""One retail ad in every shipped style, for `ralf styles`."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps
from tqdm import tqdm

from ralf_jax.files.batch import Runner
from ralf_jax.files.cache import digest
from ralf_jax.files.folders import file_digest
from ralf_jax.files.orders import Made, Order, Outcome, Work
from ralf_jax.files.outputs import OutputFolder
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.campaign.stamps import brief_digest, designer_digest
from ralf_jax.poster.designer import Designer
from ralf_jax.render.encoding import encode_png
from ralf_jax.render.sheet import contact_sheet
from ralf_jax.typeset.style import SHIPPED

PHOTO, BRIEF = (Path(str(files("ralf_jax.examples")), name) for name in ("coffee.jpg", "retail.json"))

_NAME = "styles"
_SIZE, _CAPTION = (720, 720), 56  # pixels
_COLUMNS, _CELL = 3, 640


def specimens(designer: Designer) -> dict[str, Image.Image]:
    """By style, its best poster."""
    brief = load_brief(BRIEF)
    view = designer.fit(designer.look(PHOTO), _SIZE, brief)
    return {
        name: designer.lay_out(view, brief.in_style(name), n=1)[0].to_image()
        for name in tqdm(SHIPPED, leave=False, disable=None)
    }


def specimen_sheet(pictures: Mapping[str, Image.Image]) -> Image.Image:
    captioned = []
    for name, picture in pictures.items():
        captioned.append(ImageOps.expand(picture, (0, 0, 0, _CAPTION), "white"))
        place, font = (picture.width / 2, picture.height + _CAPTION / 2), ImageFont.load_default(_CAPTION / 2)
        ImageDraw.Draw(captioned[-1]).text(place, name, "black", font, "mm")
    return contact_sheet(captioned, _COLUMNS, _CELL)


def write_specimens(designer: Designer, out: Path) -> list[Outcome]:
    def make(_: Sequence[str]) -> list[Made]:
        pictures = specimens(designer)
        drawn = {f"{_NAME}-{name}.png": encode_png(picture) for name, picture in pictures.items()}
        return [Made(_NAME, {f"{_NAME}.png": encode_png(specimen_sheet(pictures))} | drawn)]

    def prepare() -> Work:
        source = file_digest(PHOTO)
        options = digest((designer_digest(designer), brief_digest(load_brief(BRIEF), file_digest)))
        names = [f"{_NAME}.png", *(f"{_NAME}-{name}.png" for name in SHIPPED)]
        return Work(source, source, {_NAME: options}, {_NAME: names}, make)

    return Runner([Order(_NAME, PHOTO, _NAME, prepare)], OutputFolder(out)).run()
