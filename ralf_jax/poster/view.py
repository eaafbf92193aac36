"""A photo that has been looked at. It can be kept, and laid out any number of times."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from ralf_jax.poster.brief.fit import Fit
from ralf_jax.poster.framing.ground import ground_scene
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.framing.subject import Subject
from ralf_jax.render.palette import Palette, palette_of
from ralf_jax.render.scene import Scene
from ralf_jax.vision.perception import Percept


@dataclass(frozen=True, eq=False)
class View:
    image: Image.Image  # the whole photo
    percept: Percept
    subject: Subject
    palette: Palette
    size: Size  # of the poster
    is_sized: bool = False  # a size was asked for
    fit: Fit = Fit()  # noqa: RUF009
    colors: tuple[str, ...] = ()  # of the brief that it was fitted with
    ground: Callable[[Image.Image, Placement, Size], Scene] = ground_scene  # an editor keeps what this gives

    @classmethod
    def of(cls, image: Image.Image, percept: Percept, is_cut_out: bool = False) -> "View":
        subject = Subject(image, percept.saliency, percept.heads, is_cut_out)
        return cls(image, percept, subject, palette_of(Image.fromarray(subject.pixels)), Size(*image.size))
