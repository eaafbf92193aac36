"""Tests a layout's JSON against its brief as it was typed. It imports nothing from the product."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from PIL import Image, ImageColor

Fields = Mapping[str, Any]
Rect = tuple[float, float, float, float]  # left, top, right, bottom

_SLACK = 1e-5  # pixels
_REACH = 0.03  # of the canvas, for an edge of a rough box
_KEPT = "text", "role", "group", "align", "font_size", "weight", "case", "tracking", "strike"


def broken_promises(brief: Fields, layout: Fields, width: int, height: int) -> list[str]:
    """The brief's elements are objects, and its images are raster files with no empty border."""
    canvas, asked = (width, height), _by_id(brief["elements"])
    placed = {element["id"]: element for element in layout["elements"]}
    found = ["two elements share an id"] if len(placed) < len(layout["elements"]) else []
    found += _presence(asked, placed, layout.get("warnings", ()), brief.get("add_more", False))
    boxes = {name: edges(element["box"]) for name, element in placed.items()}
    for name, element in placed.items():
        wish = asked.get(name, {})
        faults = [*_content(wish, element), *_geometry(wish, boxes[name], canvas)]
        if "box" not in wish:
            faults += _trespasses(brief, boxes[name], canvas)
        found += [f"{name} {fault}" for fault in faults]
    for subject, kind, other in brief.get("relations", ()):
        if subject not in placed or (kind != "in" and other not in placed):
            continue
        if not _holds(placed[subject], kind, other if kind == "in" else placed[other], height):
            found.append(f"{subject} is not {kind} {other}")
    if isinstance(brief.get("style"), str) and layout["style"] != brief["style"]:
        found.append(f"the style is {layout['style']}")
    return [*found, *_layering(asked, placed, boxes)]


def edges(box: Sequence[float]) -> Rect:
    return box[0], box[1], box[0] + box[2], box[1] + box[3]


def distance(a: Rect, b: Rect) -> float:
    """Along the axis that parts them most; negative if they overlap."""
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])


def _by_id(elements: Sequence[Fields]) -> dict[str, Fields]:
    """An element without an id must have no role, and is called after its label."""
    counts, found = Counter[str](), {}
    for element in elements:
        counts[element.get("label", "")] += 1
        found[element.get("id") or f"{element['label']}{counts[element['label']]}"] = element
    return found


def _presence(
    asked: Mapping[str, Fields], placed: Mapping[str, Fields], warnings: Sequence[str], add_more: bool
) -> Iterator[str]:
    optional = [name for name, wish in asked.items() if wish.get("optional")]
    missing = [name for name in asked if name not in placed]
    if missing and missing != optional[-len(missing) :]:
        yield f"{missing} are missing, and are not the last optional ones"
    for name in missing:
        if not any(repr(name) in each and "left out" in each for each in warnings):
            yield f"{name} is missing with no warning"
    implied = {f"{name}-underlay" for name, wish in asked.items() if wish.get("underlay") and name in placed}
    yield from (f"{name} is missing" for name in implied - placed.keys())
    if not add_more:
        yield from (f"{name} was added" for name in placed.keys() - asked.keys() - implied)


def _content(wish: Fields, element: Fields) -> Iterator[str]:
    yield from (
        f"lost its {name}" for name in ("label", *_KEPT) if name in wish and wish[name] != element.get(name)
    )
    if "color" in wish and ImageColor.getrgb(wish["color"]) != ImageColor.getrgb(element["color"]):
        yield "lost its colour"


def _geometry(wish: Fields, box: Rect, canvas: tuple[int, int]) -> Iterator[str]:
    width, height = box[2] - box[0], box[3] - box[1]
    if not (_contains((0, 0, *canvas), box) and min(width, height) >= 1 - _SLACK):
        yield "is off the canvas or under a pixel"
    if "size" in wish and not _close((width, height), _pixels(wish["size"], canvas), (0, 0)):
        yield "does not have its size"
    if "box" in wish and not _close(box, edges(_pixels(wish["box"], canvas)), (0, 0)):
        yield "left its pin"
    reach = _REACH * canvas[0], _REACH * canvas[1]
    if "near" in wish and not _close(box, edges(_pixels(wish["near"], canvas)), reach):
        yield "strayed from its rough box"
    if "image" in wish and not wish.keys() & {"size", "box", "near"}:
        with Image.open(wish["image"]) as image:
            aspect = image.width / image.height
        if (
            not (width - 1) / (height + 1) - _SLACK
            <= aspect
            <= (width + 1) / max(height - 1, _SLACK) + _SLACK
        ):
            yield "is stretched"


def _trespasses(brief: Fields, box: Rect, canvas: tuple[int, int]) -> Iterator[str]:
    margin = brief.get("margin", 0)
    top, right, bottom, left = _pixels(margin if isinstance(margin, list) else [margin] * 4, canvas[::-1])
    if not _contains((left, top, canvas[0] - right, canvas[1] - bottom), box):
        yield "is in the margin"
    if any(distance(edges(_pixels(area, canvas)), box) < -_SLACK for area in brief.get("avoid", ())):
        yield "is on a box to avoid"


def _holds(subject: Fields, kind: str, other: Any, height: int) -> bool:
    a = edges(subject["box"])
    if kind == "in":
        return ("top", "middle", "bottom")[int(3 * ((a[1] + a[3]) / 2 + _SLACK) / height)] == other
    b = edges(other["box"])
    gaps = {"above": b[1] - a[3], "below": a[1] - b[3], "left_of": b[0] - a[2], "right_of": a[0] - b[2]}
    if kind in gaps:
        return gaps[kind] >= -_SLACK
    ratio = subject["box"][2] * subject["box"][3] / (other["box"][2] * other["box"][3])
    if kind == "equal":
        return 0.9 - 1e-9 <= ratio <= 1.1 + 1e-9
    sizes = subject.get("font_size"), other.get("font_size")
    if kind == "larger":
        return ratio > 1.1 and (None in sizes or sizes[0] > sizes[1])
    return ratio < 0.9 and (None in sizes or sizes[0] < sizes[1])


def _layering(
    asked: Mapping[str, Fields], placed: Mapping[str, Fields], boxes: Mapping[str, Rect]
) -> Iterator[str]:
    owners = {f"{name}-underlay": name for name, wish in asked.items() if wish.get("underlay")}
    underlays = [name for name in placed if placed[name]["label"] == "underlay"]
    contents = [name for name in placed if name not in underlays]
    nested = set()
    for underlay in underlays:
        may_hold = [owners[underlay]] if underlay in owners else set(contents) - set(owners.values())
        held = [name for name in may_hold if _contains(boxes[underlay], boxes[name])]
        nested |= {frozenset((underlay, name)) for name in held}
        if contents and not held and not asked.get(underlay, {}).keys() & {"box", "near"}:
            yield f"{underlay} holds nothing"
    for a, b in combinations(placed, 2):
        are_pins = all("box" in asked.get(name, {}) for name in (a, b))
        if distance(boxes[a], boxes[b]) < -_SLACK and not are_pins and frozenset((a, b)) not in nested:
            yield f"{a} overlaps {b}"


def _pixels(lengths: Sequence[float | str], extents: tuple[int, int]) -> list[float]:
    return [
        float(length[:-1]) / 100 * extents[at % 2] if isinstance(length, str) else length
        for at, length in enumerate(lengths)
    ]


def _close(found: Sequence[float], wanted: Sequence[float], reach: tuple[float, float]) -> bool:
    pairs = enumerate(zip(found, wanted, strict=True))
    return all(abs(a - b) <= reach[at % 2] + _SLACK for at, (a, b) in pairs)


def _contains(outer: Rect, inner: Rect) -> bool:
    return min(inner[0] - outer[0], inner[1] - outer[1], outer[2] - inner[2], outer[3] - inner[3]) >= -_SLACK
