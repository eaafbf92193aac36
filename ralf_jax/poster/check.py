"""Checks final pixel boxes against their brief. It shares no code with what places them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from ralf_jax.layout.element import UNDERLAY, Box, Element
from ralf_jax.poster.brief.spec import NEAR_REACH, PairKind, Part, Spec

SLACK = 1e-6  # pixels


def violations(spec: Spec, elements: Sequence[Element]) -> list[str]:
    """Every way in which a layout breaks its brief. elements[i] answers spec.parts[i]; the rest are added."""
    if len(elements) < len(spec.parts):
        return [f"{part.id!r} is missing" for part in spec.parts[len(elements) :]]
    added = [Part(element.id, element.label) for element in elements[len(spec.parts) :]]
    parts = [*spec.parts, *added]
    boxes = [element.box for element in elements]

    found = [] if spec.add_more else [f"{part.id!r} was added, but add_more is false" for part in added]
    for part, element in zip(parts, elements, strict=True):
        found += [f"{part.id!r} {fault}" for fault in _own_faults(spec, part, element)]
    for subject, kind, other, _ in spec.relations:
        sizes = elements[subject].content.font_size, elements[other].content.font_size
        if not (_related(boxes[subject], kind, boxes[other]) and _related_type(kind, *sizes)):
            found.append(f"{parts[subject].id!r} {kind} {parts[other].id!r} does not hold")
    for index, region in spec.regions:
        centre = boxes[index].top + boxes[index].height / 2 + SLACK
        third = "top" if centre < spec.height / 3 else "middle" if centre < spec.height * 2 / 3 else "bottom"
        if third != region:
            found.append(f"{parts[index].id!r} is in the {third} third, not the {region}")
    return [*found, *_idle_underlays(parts, boxes), *_overlaps(parts, boxes)]


def _own_faults(spec: Spec, part: Part, element: Element) -> Iterator[str]:
    box = element.box
    if element.label != part.label:
        yield f"is labelled {element.label!r}, not {part.label!r}"
    if not (box.width >= 1 - SLACK and box.height >= 1 - SLACK):
        yield "is under one pixel"
    if not _contains(Box(0, 0, spec.width, spec.height), box):
        yield "reaches off the canvas"
    if part.size and not _same(box[2:], part.size):
        yield "does not have its size"
    if part.near:
        across = max(abs(box.left - part.near.left), abs(box.right - part.near.right))
        down = max(abs(box.top - part.near.top), abs(box.bottom - part.near.bottom))
        if across > NEAR_REACH * spec.width + SLACK or down > NEAR_REACH * spec.height + SLACK:
            yield "moved too far from its rough box"
    # Rounding may have moved the width by a pixel, and the height by another.
    if part.aspect and abs(box.width - part.aspect * box.height) > 1 + part.aspect + SLACK:
        yield "does not keep its image's aspect ratio"
    if part.box:
        if not _same(box, part.box):
            yield "is not at its pin"
        return
    top, right, bottom, left = spec.margin
    if any(spec.margin) and not _contains(
        Box(left, top, spec.width - left - right, spec.height - top - bottom), box
    ):
        yield "reaches into the margin"
    yield from (f"overlaps avoid[{index}]" for index, area in enumerate(spec.avoid) if _overlap(area, box))


def _related(subject: Box, kind: PairKind, other: Box) -> bool:
    other_area = other.width * other.height
    ratio = round(subject.width * subject.height / other_area, 12) if other_area else float("inf")
    return {
        "above": subject.bottom <= other.top + SLACK,
        "below": other.bottom <= subject.top + SLACK,
        "left_of": subject.right <= other.left + SLACK,
        "right_of": other.right <= subject.left + SLACK,
        "larger": ratio > 1.1,
        "smaller": ratio < 0.9,
        "equal": 0.9 <= ratio <= 1.1,
    }[kind]


def _related_type(kind: PairKind, subject: float | None, other: float | None) -> bool:
    if not (subject and other):
        return True
    return {"larger": subject > other, "smaller": subject < other}.get(kind, True)


def _idle_underlays(parts: Sequence[Part], boxes: Sequence[Box]) -> Iterator[str]:
    contents = [box for part, box in zip(parts, boxes, strict=True) if part.label != UNDERLAY]
    for part, box in zip(parts, boxes, strict=True):
        must_hold = part.label == UNDERLAY and not part.box and not part.near and contents
        if part.covers is not None:
            if not _contains(box, boxes[part.covers]):
                yield f"{part.id!r} does not cover {parts[part.covers].id!r}"
        elif must_hold and not any(_contains(box, content) for content in contents):
            yield f"{part.id!r} holds nothing"


def _overlaps(parts: Sequence[Part], boxes: Sequence[Box]) -> Iterator[str]:
    covered = {part.covers for part in parts}

    def holds(under: int, over: int) -> bool:
        if parts[under].label != UNDERLAY or parts[over].label == UNDERLAY:
            return False
        own = parts[under].covers
        return (over not in covered if own is None else own == over) and _contains(boxes[under], boxes[over])

    for i, j in combinations(range(len(parts)), 2):
        pinned = parts[i].box and parts[j].box
        if _overlap(boxes[i], boxes[j]) and not (pinned or holds(i, j) or holds(j, i)):
            yield f"{parts[i].id!r} overlaps {parts[j].id!r}"


def _same(found: Sequence[float], wanted: Sequence[float]) -> bool:
    return all(abs(a - b) <= SLACK for a, b in zip(found, wanted, strict=True))


def _contains(outer: Box, inner: Box) -> bool:
    return (
        outer.left <= inner.left + SLACK
        and outer.top <= inner.top + SLACK
        and inner.right <= outer.right + SLACK
        and inner.bottom <= outer.bottom + SLACK
    )


def _overlap(a: Box, b: Box) -> bool:
    return (
        min(a.right, b.right) - max(a.left, b.left) > SLACK
        and min(a.bottom, b.bottom) - max(a.top, b.top) > SLACK
    )
