"""A template: the one look of a campaign, as `template.json` holds it. It has no words, photos or paths."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from reprlib import repr as abridged
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    StrictBool,
    ValidationError,
    field_validator,
    model_validator,
)

from ralf_jax.errors import InputError, naming, unknown
from ralf_jax.files.documents import FieldError, first_fault, read_json, whole
from ralf_jax.layout.element import Align, Box
from ralf_jax.poster.brief import MAX_SIZES, values
from ralf_jax.poster.brief.brand import StyleOrName
from ralf_jax.poster.framing.sizes import MAX_DPI, MAX_SIDE, MIN_DPI, PRESETS, Size, named_size

FORMAT_VERSION = 1
ANCHORS = {"top": 0, "middle": 0.5, "bottom": 1}
OPPOSITE: dict[Align, Align] = {"left": "right", "center": "center", "right": "left"}

_SAME_SHAPE, _SAME_SCALE = (
    1.2,
    2.2,
)  # the most that aspect ratios, and lengths, differ where one serves another


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, str) and re.fullmatch("[0-9]{1,9}", value) else whole(value)


def _anchor(value: Any) -> str | int:
    value = _whole(value.strip().lower() if isinstance(value, str) else value)
    if isinstance(value, str | int) and (value in ANCHORS or (type(value) is int and 0 <= value <= MAX_SIDE)):
        return value
    raise ValueError(f'expected "top", "middle", "bottom" or whole pixels, got {abridged(value)}')


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, fields: Any) -> Any:
        if not isinstance(fields, Mapping):
            return fields
        for name in fields:
            if name not in cls.model_fields:
                raise FieldError(unknown("field", name, cls.model_fields), name)
        return {name: value for name, value in fields.items() if value is not None}


class AreaBlock(_Record):
    elements: tuple[values.Name, ...] = Field(min_length=1)  # ids, in reading order
    gap: int = Field(default=0, ge=0, le=MAX_SIDE)  # above it, unless it comes first
    row: StrictBool = False  # its members stand side by side if they fit


class Area(_Record):
    """The room for some blocks, which are set one under the other and close up."""

    box: values.PixelBox
    align: values.Alignment = "left"
    anchor: Annotated[Any, PlainValidator(_anchor)] = "middle"  # or the height that they centre on
    blocks: tuple[AreaBlock, ...] = Field(min_length=1)

    @property
    def ids(self) -> list[str]:
        return [name for block in self.blocks for name in block.elements]


class Arrangement(_Record):
    """One size. Lengths are its pixels."""

    frame: values.PixelBox  # which every photo is fitted to
    stage: values.PixelBox | None = None  # for the subject, where the words lie on the photo
    fade: int = Field(default=0, ge=0, le=MAX_SIDE)  # how far into the frame the ground's colour reaches
    areas: tuple[Area, ...] = ()
    boxes: dict[values.Name, values.PixelBox] = {}  # of what does not flow, such as a logo or a round badge
    font_sizes: dict[values.Name, values.FontSize] = {}
    omit: tuple[values.Name, ...] = ()  # left out wherever the brief calls them optional
    dpi: int | None = Field(default=None, ge=MIN_DPI, le=MAX_DPI)

    @model_validator(mode="after")
    def _places_each_once(self) -> Self:
        for name, count in Counter([*(n for area in self.areas for n in area.ids), *self.boxes]).items():
            if count > 1:
                raise ValueError(f"{name!r} has {count} places; keep one")
        return self

    def check(self, size: Size) -> None:
        boxes = {"frame": self.frame, "stage": self.stage or self.frame}
        boxes |= {f"areas[{at}].box": area.box for at, area in enumerate(self.areas)}
        for field, box in (boxes | {f"boxes.{name}": box for name, box in self.boxes.items()}).items():
            if not Box(0, 0, *size[:2]).holds(Box(*box)):
                raise InputError(f"{field}: {list(box)} reaches off the {size} canvas")

    def mirrored(self, width: int) -> "Arrangement":
        areas = tuple(area.model_copy(update={"align": OPPOSITE[area.align]}) for area in self.areas)
        return self.model_copy(update={"areas": areas})._with_boxes(lambda box: box.mirrored(width))

    def scaled(self, across: float, down: float) -> "Arrangement":
        """What does not flow keeps its shape."""
        least = min(across, down)

        def stretched(box: Box) -> Box:
            return Box.from_edges(*(round(a * b) for a, b in zip(box.edges, [across, down] * 2, strict=True)))

        def spaced(area: Area) -> Area:
            blocks = tuple(each.model_copy(update={"gap": round(each.gap * least)}) for each in area.blocks)
            anchor = area.anchor if area.anchor in ANCHORS else round(area.anchor * down)
            return area.model_copy(update={"blocks": blocks, "anchor": anchor})

        sizes = {name: round(size * least, 1) for name, size in self.font_sizes.items()}
        changes = {
            "areas": tuple(map(spaced, self.areas)),
            "font_sizes": sizes,
            "fade": round(self.fade * least),
        }
        return self.model_copy(update=changes)._with_boxes(stretched)

    def _with_boxes(self, change: Callable[[Box], Box]) -> "Arrangement":
        def changed(box: tuple[int, ...]) -> tuple[int, ...]:
            return pixels(change(Box(*box)))

        return self.model_copy(
            update={
                "frame": changed(self.frame),
                "stage": self.stage and changed(self.stage),
                "areas": tuple(area.model_copy(update={"box": changed(area.box)}) for area in self.areas),
                "boxes": {name: changed(box) for name, box in self.boxes.items()},
            }
        )


class Treatment(_Record):
    """What one element looks like at every size."""

    role: values.RoleName | None = None  # by which it is found in a brief that gives it another id
    label: values.Label | None = None  # of an empty box that the model added
    color: values.Color | None = None
    underlay_color: values.Color | None = None
    weight: values.Weight | None = None
    case: values.LetterCase | None = None
    tracking: values.Tracking | None = None


def _version(value: Any) -> Any:
    if isinstance(value := _whole(value), int) and value > FORMAT_VERSION:
        raise ValueError(f"{value} is newer than the {FORMAT_VERSION} that this ralf-jax reads; upgrade it")
    return value


class Template(_Record):
    """It decides what a brief leaves open."""

    format_version: Annotated[Literal[1], BeforeValidator(_version)] = 1
    approved: StrictBool = False  # so that no run chooses another
    style: StyleOrName
    direction: values.TextDirection = "ltr"  # a poster that reads the other way is its mirror image
    palette: tuple[values.Color, ...] = ()  # the brand's colours that these were chosen among
    ground: values.Color  # beside the frame
    ink: values.Color | None = None  # of the words that have no shape, and no colour in `elements`
    elements: dict[values.Name, Treatment] = {}
    sizes: dict[str, Arrangement] = Field(default={}, max_length=MAX_SIZES)

    @field_validator("sizes")
    @classmethod
    def _by_key(cls, sizes: dict[str, Arrangement]) -> dict[str, Arrangement]:
        found = {}
        for name, arrangement in sizes.items():
            try:
                size = named_size(name, arrangement.dpi)
                arrangement.check(size)
            except InputError as error:
                raise FieldError(str(error).removeprefix("size: "), name) from None
            if size_key(size) in found:
                raise FieldError("an earlier entry is for the same size", name)
            found[size_key(size)] = arrangement.model_copy(update={"dpi": arrangement.dpi or size.dpi})
        return found

    def arrangement(self, size: Size) -> Arrangement | None:
        """That of this size or else, scaled, of the nearest that is much like it."""
        if own := self.sizes.get(size_key(size)):
            return own
        alike = [other for name in self.sizes if is_alike(other := named_size(name), size)]
        if not alike:
            return None
        other = min(alike, key=lambda other: _differences(other, size))
        return self.sizes[size_key(other)].scaled(size.width / other.width, size.height / other.height)

    def with_size(self, size: Size, arrangement: Arrangement, rtl: bool) -> "Template":
        """`arrangement` is for a poster that reads leftwards if `rtl`."""
        own = arrangement if rtl == (self.direction == "rtl") else arrangement.mirrored(size.width)
        return self.model_copy(update={"sizes": self.sizes | {size_key(size): own}})

    def to_dict(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={"style"})
        for name, arrangement in self.sizes.items():  # what is most often edited is spelled out
            for area, own in zip(fields["sizes"][name].get("areas", ()), arrangement.areas, strict=True):
                area |= {"align": own.align, "anchor": own.anchor, "blocks": area.pop("blocks")}
        head = {"format_version": FORMAT_VERSION, "approved": self.approved, "style": self.style.to_field()}
        return head | {"direction": self.direction} | fields

    def to_json(self) -> str:
        text = json.dumps(self.to_dict(), indent=1, ensure_ascii=False)
        # A list of numbers or names goes on one line. JSON has no line break inside a string.
        lists = r'\[\n((?: *(?:-?[0-9.]+|".*"),?\n)+) *\]'
        return re.sub(lists, lambda match: "[" + re.sub(r"\n *", " ", match[1].strip()) + "]", text) + "\n"


def load_template(source: Template | Mapping | str | Path) -> Template:
    """Reads a JSON file, or what `to_dict` gave."""
    if isinstance(source, Template):
        return source
    is_file = isinstance(source, str | Path)
    fields = read_json(Path(source), "template") if isinstance(source, str | Path) else source
    with naming(source if is_file else "template"):
        if isinstance(fields, Mapping):
            if "format_version" not in fields:
                raise InputError("is not a template, such as a campaign writes: it has no format_version")
            if (version := _whole(fields["format_version"])) != FORMAT_VERSION:
                fields = {"format_version": version}  # later versions may have other fields
        try:
            return Template.model_validate(fields)
        except ValidationError as error:
            raise InputError(first_fault(error, {})) from None


def size_key(size: Size) -> str:
    """Its name in a template. Sizes that differ only in their safe zones need arrangements of their own."""
    zoned = (name for name, preset in PRESETS.items() if any(size.safe) and preset[:3] == size[:3])
    return next(zoned, str(size))


def is_alike(one: Size, other: Size) -> bool:
    """Whether an arrangement for one can be scaled to the other."""
    shape, scale = _differences(one, other)
    return one.safe == other.safe and shape < math.log(_SAME_SHAPE) and scale < math.log(_SAME_SCALE)


def _differences(one: Size, other: Size) -> tuple[float, float]:
    across, down = math.log(one.width / other.width), math.log(one.height / other.height)
    return round(abs(across - down), 2), abs(across + down) / 2


def pixels(box: Box) -> tuple[int, int, int, int]:
    """The whole pixels that it touches."""
    left, top = (math.floor(round(side, 3)) for side in box[:2])
    right, bottom = (math.ceil(round(side, 3)) for side in box.edges[2:])
    return left, top, max(1, right - left), max(1, bottom - top)
