"""A style: the fonts, scale, spacing, shapes and use of colour that a poster is set in."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from ralf_jax.errors import InputError, unknown
from ralf_jax.layout.element import Case, Role

FOLDER = Path(__file__).with_name("styles")
DEFAULT = "modern"
SHIPPED = tuple(sorted(file.stem for file in FOLDER.glob("*.json")))

ButtonShape = Literal["square", "rounded", "pill", "cut", "outline", "outline_pill"]
BadgeShape = Literal["round", "burst", "tag", "label"]
Ornament = Literal["none", "rule", "hairline", "line", "bar", "diamond"]
Tone = Literal["dark", "deep", "rich", "bright", "tint", "light"]


class Voice(BaseModel):
    """How the texts of one role are set."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    font: Literal["headline", "text"] = Field(default="text", description="Which of the style's two fonts.")
    size: float = Field(default=0.3, ge=0.05, le=2, description="Over the headline's size.")
    weight: int = Field(default=400, ge=1, le=1000)
    italic: StrictBool = False
    case: Case = "none"
    tracking: float = Field(default=0, ge=-0.2, le=1, description="Ems.")
    leading: float = Field(default=1.2, ge=0.7, le=3, description="Ems from baseline to baseline.")


class Style(BaseModel):
    """Any field that is left out is that of the shipped style in `base`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = "custom"
    base: str = DEFAULT
    about: str = ""
    headline_font: str = Field(default="Inter", description="A shipped or installed family.")
    font: str = Field(default="Inter", description="A shipped or installed family.")
    size: float = Field(
        default=0.1, ge=0.02, le=0.5, description="The headline's, over the root of the canvas's area."
    )
    spacing: float = Field(default=1, ge=0.3, le=3, description="Multiplies every gap.")
    margin: float = Field(default=0.07, ge=0, le=0.2, description="Over the root of the canvas's area.")
    button_shape: ButtonShape = "rounded"
    badge_shape: BadgeShape = "tag"
    ornament: Ornament = Field(default="none", description="Set under the headline.")
    panel: Tone = Field(
        default="deep", description="Which tone of the palette fills a panel beside the photo."
    )
    tinted: StrictBool = Field(default=True, description="Whether dark ink takes the palette's hue.")
    accents: tuple[Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")], ...] = Field(
        default=(), max_length=8, description="For buttons, then badges. A brief's palette takes their place."
    )
    button_fill: Literal["accent", "ink"] = "accent"
    kicker: Voice = Voice()
    headline: Voice = Voice()
    subhead: Voice = Voice()
    body: Voice = Voice()
    price: Voice = Voice()
    old_price: Voice = Voice()
    badge: Voice = Voice()
    button: Voice = Voice()
    legal: Voice = Voice()

    def voice(self, role: Role) -> Voice:
        return getattr(self, role)

    def to_field(self) -> str | dict[str, Any]:
        """As a brief gives it: the name of a shipped style, or all of any other."""
        is_shipped = self.name in SHIPPED and self == shipped(self.name)
        return self.name if is_shipped else self.model_dump(mode="json")

    @model_validator(mode="before")
    @classmethod
    def _on_its_base(cls, fields: Any) -> Any:
        if isinstance(fields, str):
            return _fields(fields)
        if not isinstance(fields, Mapping):
            return fields
        base = _fields(str(fields.get("base") or DEFAULT))
        return _merged(base | {"name": "custom", "about": ""}, fields)


@cache
def shipped(name: str = DEFAULT) -> Style:
    return Style.model_validate(_fields(name))


def _fields(name: str) -> dict[str, Any]:
    key = name.strip().lower()
    if key not in SHIPPED:
        raise InputError(unknown("style", name, SHIPPED))
    own = json.loads((FOLDER / f"{key}.json").read_bytes())
    return _merged(_fields(own["base"]) if "base" in own else {}, own | {"name": key})


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for name, value in changes.items():
        if isinstance(value, Mapping) and isinstance(base.get(name), Mapping):
            merged[name] = _merged(base[name], value)
        elif value is not None:
            merged[name] = value
    return merged
