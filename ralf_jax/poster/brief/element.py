"""One element of a brief, and the form in which a placed element pins itself again."""

from collections.abc import Mapping
from dataclasses import fields as fields_of
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, model_validator

from ralf_jax.files.documents import FieldError
from ralf_jax.layout.element import LOGO, TEXT, UNDERLAY, Element
from ralf_jax.poster.brief import values
from ralf_jax.poster.brief.brand import LogoFiles

RESULT_ONLY = ("lines", "fonts")  # a result has these, and a brief passes over them
EXCLUSIVE = (("text", "image"), ("box", "near"))

_TYPE = ("text", "font", "align", "font_size", "weight", "case", "tracking", "strike", "lang", "direction")
SENSELESS = {
    TEXT: ("image",),
    LOGO: (*_TYPE, "color"),
    UNDERLAY: (*_TYPE, "image", "underlay", "underlay_color", "role"),
}


class BriefElement(BaseModel):
    """One element that the poster must have. A length is pixels, or a string such as "10%"."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: values.Name | None = Field(
        default=None, description="Its name; by default its role, or text1, text2..."
    )
    role: values.RoleName | None = Field(
        default=None, description="What it does in the ad. It implies the label."
    )
    label: values.Label = Field(default="", description="One of the model's labels, such as text or logo.")
    group: values.Name | None = Field(default=None, description="Members of a group are set as one block.")
    optional: StrictBool | None = Field(
        default=None, description="It may be left out of a size too small for it."
    )
    text: values.Text | None = Field(default=None, description="The words to set.")
    image: LogoFiles | None = Field(default=None, description="A raster or SVG file to draw.")
    font: values.Fonts | None = Field(default=None, description="A font's file or family, or a list of them.")
    color: values.Color | None = Field(default=None, description="A text's ink or an underlay's fill.")
    align: values.Alignment | None = Field(default=None, description="How a text's lines are aligned.")
    font_size: values.FontSize | None = Field(default=None, description="Pixels.")
    weight: values.Weight | None = Field(default=None, description="From 100 to 900, or a name such as bold.")
    case: values.LetterCase | None = Field(default=None, description="none keeps the letters as typed.")
    tracking: values.Tracking | None = Field(default=None, description="Ems added between letters.")
    strike: StrictBool | None = Field(default=None, description="Strike it through.")
    lang: values.Language | None = Field(default=None, description="A BCP 47 tag.")
    direction: values.TextDirection | None = Field(default=None, description="By default, that of lang.")
    size: values.Extent | None = Field(default=None, description="Exactly this [width, height].")
    box: values.Rectangle | None = Field(default=None, description="Pinned at [left, top, width, height].")
    near: values.Rectangle | None = Field(default=None, description="A rough box to tidy.")
    underlay: StrictBool | None = Field(default=None, description="Add an underlay that covers it.")
    underlay_color: values.Color | None = Field(
        default=None, description="The fill of that, or of its own shape."
    )
    omit: StrictBool | None = Field(default=None, description="Leave it out, with its relations.")

    @model_validator(mode="before")
    @classmethod
    def _label_from_role(cls, fields: Any) -> Any:
        if not isinstance(fields, Mapping):
            return fields
        given = {name: value for name, value in fields.items() if name not in RESULT_ONLY}
        if given.get("label") is None:
            given.pop("label", None)
            if role := given.get("role"):
                given["label"] = LOGO if str(role).strip().lower() == "logo" else TEXT
        return given

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not self.label:
            raise FieldError("is required, unless there is a role", "label")
        for one, other in EXCLUSIVE:
            if getattr(self, one) and getattr(self, other):
                raise FieldError(f"cannot go with {one!r}; keep one of them", other)
        for name in SENSELESS.get(self.label, ()):
            if getattr(self, name):
                raise FieldError(f"does not apply to an element labelled {self.label!r}", name)
        if self.role and self.label in (TEXT, LOGO) and (self.role == "logo") != (self.label == LOGO):
            raise FieldError(
                f"{self.role!r} cannot go with the label {self.label!r}; leave the label out", "role"
            )
        if self.underlay_color and not (self.underlay or self.role in ("button", "badge")):
            raise FieldError('needs "underlay": true, or the role button or badge', "underlay_color")
        # Percentages can be compared only once there is a canvas.
        sides = zip(self.box[2:], self.size, strict=True) if self.box and self.size else ()
        if any(isinstance(a, float) and isinstance(b, float) and a != b for a, b in sides):
            raise FieldError("differs from the size of its box", "size")
        return self


ElementOrLabel = Annotated[
    BriefElement,
    BeforeValidator(
        lambda value: {"label": value} if isinstance(value, str) else value,
        json_schema_input_type=BriefElement | values.Label,
    ),
]


def to_fields(element: Element) -> dict[str, Any]:
    """The JSON form of a placed element. In a brief, it pins the same element again."""
    box = [int(side) if float(side).is_integer() else float(side) for side in element.box]
    content = {field.name: getattr(element.content, field.name) for field in fields_of(element.content)}
    given = {name: _plain(value) for name, value in content.items() if value is not None}
    return {"id": element.id, "label": element.label, "box": box, **given}


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return _plain(value[0]) if len(value) == 1 else list(map(_plain, value))
    return str(value.absolute()) if isinstance(value, Path) else value
