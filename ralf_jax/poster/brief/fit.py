"""The `fit` of a brief: a wish for how the photo meets a size, or the record of where it went."""

import math
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ralf_jax.errors import InputError
from ralf_jax.files.documents import FieldError
from ralf_jax.layout.element import Box
from ralf_jax.poster.brief import values
from ralf_jax.poster.framing.placement import LEAST_FEATHER, Placement, gaps_around
from ralf_jax.poster.framing.sizes import MAX_DPI, MAX_SIDE, MIN_DPI, Size


class Fit(BaseModel):
    """How the photo is fitted to a size. Boxes are [left, top, width, height] in whole pixels."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    mode: values.Mode = Field(default="auto", description="Crop, extend the ground, fade, or add a panel.")
    side: values.CanvasSide | None = Field(default=None, description="Where the words go.")
    color: values.Color | None = Field(default=None, description="The panel's colour.")
    canvas: values.PixelSize | None = Field(default=None, description="The size that the boxes are for.")
    photo: values.PixelBox | None = Field(default=None, description="Pins the whole photo here.")
    window: values.PixelBox | None = Field(default=None, description="Where the pinned photo may show.")
    room: values.PixelBox | None = Field(default=None, description="Where the words go beside it.")
    feather: values.Feather | None = Field(default=None, description="How its edges fade into its ground.")
    fade: int | None = Field(default=None, ge=0, le=MAX_SIDE, description="How far the panel fades over it.")
    dpi: int | None = Field(default=None, ge=MIN_DPI, le=MAX_DPI, description="The canvas's resolution.")
    bleed: int | None = Field(default=None, ge=0, le=MAX_SIDE // 8, description="Drawn beyond each edge.")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        for name in ("canvas", "window", "room", "feather", "fade", "dpi", "bleed"):
            if getattr(self, name) and not self.photo:
                raise FieldError('needs "photo"', name)
        return self

    def placement(self, photo_size: tuple[int, int], size: Size) -> Placement | None:
        """The one that is pinned, if any."""
        if not self.photo:
            return None
        if self.canvas not in (None, size[:2]):
            raise InputError(f"fit.canvas: is not {size}; remove the fit, or ask for its own size")
        canvas, photo, aspect = Box(0, 0, *size[:2]), Box(*self.photo), photo_size[0] / photo_size[1]
        if abs(photo.width - aspect * photo.height) > 1 + aspect:
            raise InputError("fit.photo: would stretch this {}x{} photo".format(*photo_size))
        window, room = (Box(*box).overlap(canvas) if box else canvas for box in (self.window, self.room))
        feather = _within(self.feather or (), photo.overlap(window))
        if not feather and not self.color and photo.overlap(canvas) != canvas:  # the rest needs some ground
            gaps = gaps_around(photo, canvas)
            feather = tuple(math.ceil(LEAST_FEATHER * min(photo[2:])) if gap > 0 else 0 for gap in gaps)
        placement = Placement(self.mode, photo, window, room, self.color, feather, self.fade or 0)
        if not min(placement.shown[2:]):
            raise InputError(f"fit.photo: none of it shows on the {size} canvas")
        return placement


def _within(feather: tuple[int, ...], shown: Box) -> tuple[int, ...]:
    """Opposite strips share what is shown of the photo between them."""
    return tuple(
        min(strip, int(shown.width if at % 2 else shown.height) // (2 if feather[at - 2] else 1))
        for at, strip in enumerate(feather)
    )


FitOrMode = Annotated[
    Fit,
    BeforeValidator(
        lambda value: {"mode": value} if isinstance(value, str) else value,
        json_schema_input_type=Fit | values.Mode,
    ),
]
