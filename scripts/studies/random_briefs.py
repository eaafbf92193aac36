"""Random briefs that are satisfiable by construction: each is derived from a valid layout, its witness."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ralf_jax.layout.element import LOGO, TEXT, UNDERLAY, Box, Content, Element

T = TypeVar("T")

CANVASES = (
    (1080, 1920),
    (800, 1200),
    (1080, 1350),
    (1080, 1080),
    (300, 250),
    (1200, 628),
    (970, 250),
    (728, 90),
)
PHRASES = (
    "New",
    "Sale",
    "50% off",
    "Shop now",
    "From $29",
    "Summer sale",
    "Free delivery",
    "While stocks last",
)
MOST_ELEMENTS = 10


@dataclass
class _Item:
    label: str
    box: Box
    underlay: Box | None = None
    image: Path | None = None


def random_brief(
    rng: np.random.Generator, logos: Sequence[tuple[Path, float]] = ()
) -> tuple[int, int, dict[str, Any], list[Element]]:
    """A canvas's width and height, a brief, and a witness in the order that `violations` takes.

    `logos` are image files with their aspect ratios. Without them, no element has an image.
    """
    canvas = width, height = pick(rng, CANVASES)
    inset = round(min(canvas) * rng.uniform(0.03, 0.08))
    cells, subject = _cells(rng, Box(inset, inset, width - 2 * inset, height - 2 * inset))
    items = _fill(rng, cells, logos)

    listed, implied, added = [], [], []
    add_more = rng.random() < 0.25
    for index, item in enumerate(items):
        if add_more and index and rng.random() < 0.4:
            added += [item, _Item(UNDERLAY, item.underlay)] if item.underlay else [item]
        elif item.underlay and rng.random() < 0.3:
            listed += [_Item(item.label, item.box, image=item.image), _Item(UNDERLAY, item.underlay)]
        else:
            listed.append(item)

    # Briefs differ in how much they say, from labels alone to nearly everything.
    detail = pick(rng, (0.0, 0.3, 0.6, 0.9))
    counts: Counter[str] = Counter()
    elements, witness = [], []
    for item in listed:
        counts[item.label] += 1
        name = f"{item.label}{counts[item.label]}"
        fields = _fields(rng, item, canvas, detail)
        elements.append({"id": name, **fields} if rng.random() < 0.5 else fields)
        witness.append(Element(name, item.label, item.box, Content(fields.get("text"), item.image)))
        if item.underlay:
            implied.append(Element(f"{name}-underlay", UNDERLAY, item.underlay))

    brief: dict[str, Any] = {"elements": elements}
    if rng.random() < 0.6:
        true = list(_true_relations(witness, height))
        brief["relations"] = [true[i] for i in rng.permutation(len(true))[: rng.integers(1, len(listed) + 2)]]
    if subject and rng.random() < 0.4:
        brief["avoid"] = [_lengths(rng, subject, canvas)]
    if rng.random() < 0.5:
        sides = _lengths(rng, rng.integers(0, inset + 1, 4).tolist(), canvas[::-1])
        brief["margin"] = pick(rng, (inset, inset // 2, f"{100 * inset // max(canvas)}%", sides))
    if add_more or rng.random() < 0.2:
        brief["add_more"] = add_more
    extra = [Element(f"added{index}", item.label, item.box) for index, item in enumerate(added, 1)]
    return width, height, brief, witness + implied + extra


def _cells(rng: np.random.Generator, frame: Box) -> tuple[list[Box], Box | None]:
    """Cuts the frame into lanes (rows, or columns on a banner) either side of a space for the subject."""
    banner = frame.width > 3 * frame.height
    along, across = (frame.width, frame.height) if banner else (frame.height, frame.width)
    lanes = int(rng.integers(1, 5 if banner else 7))
    gap = max(3, round(min(along, across) * rng.uniform(0.015, 0.04)))
    depths = along * (rng.uniform(0.12, 0.3, lanes) if banner else rng.uniform(0.06, 0.16, lanes))
    depths = (depths * min(1, 0.75 * along / (depths + gap).sum())).astype(int).tolist()
    spare = along - sum(depths) - gap * lanes

    def place(start: float, depth: float, side: float, breadth: float) -> Box:
        left, top, *size = (start, side, depth, breadth) if banner else (side, start, breadth, depth)
        return Box(frame.left + left, frame.top + top, *size)

    cells, before_subject = [], int(rng.integers(lanes + 1))
    for lane, depth in enumerate(depths):
        start = sum(depths[:lane]) + gap * lane + (spare + gap if lane >= before_subject else 0)
        count = pick(rng, (1, 2) if banner else (1, 1, 1, 1, 2, 2, 3))
        breadth = (across - gap * (count - 1)) // count
        cells += [place(start, depth, cell * (breadth + gap), breadth) for cell in range(count)]
    start = sum(depths[:before_subject]) + gap * before_subject
    breadth = round(across * rng.uniform(0.4, 1))
    return cells, place(start, spare, round(rng.uniform(0, across - breadth)), breadth) if spare > 0 else None


def _fill(rng: np.random.Generator, cells: list[Box], logos: Sequence[tuple[Path, float]]) -> list[_Item]:
    """Puts a text or a logo in each cell, all aligned alike, and lists the tallest first."""
    lean = pick(rng, (0, 0.5, 1))
    items: list[_Item] = []
    slots = MOST_ELEMENTS
    for cell in cells:
        if not slots:
            break
        label = LOGO if rng.random() < 0.2 else TEXT
        backed = slots > 1 and rng.random() < (0.25 if label == TEXT else 0.1)
        pad = max(2, round(0.12 * min(cell.width, cell.height))) if backed else 0
        width = (cell.width - 2 * pad) * rng.uniform(0.45, 1)
        height = min((cell.height - 2 * pad) * rng.uniform(0.65, 1), width / 2)
        image = None
        if label == LOGO:
            image, aspect = pick(rng, [*logos, (None, rng.uniform(1, 3))])
            height = min(height, width / aspect)
            width = height * aspect
        width, height = round(width), round(height)
        left = cell.left + pad + int(lean * (cell.width - 2 * pad - width))
        top = cell.top + (cell.height - height) // 2
        underlay = Box(left - pad, top - pad, width + 2 * pad, height + 2 * pad) if backed else None
        items.append(_Item(label, Box(left, top, width, height), underlay, image))
        slots -= 2 if backed else 1
    return sorted(items, key=lambda item: -item.box.height)


def _fields(rng: np.random.Generator, item: _Item, canvas: tuple[int, int], detail: float) -> dict[str, Any]:
    fields: dict[str, Any] = {"label": item.label}
    box = item.box
    if item.image:
        fields["image"] = str(item.image)
    # One line, at two thirds of the box's height, of letters that are wider than most.
    fitting = [phrase for phrase in PHRASES if 0.7 * len(phrase) * box.height / 1.5 <= box.width]
    if item.label == TEXT and fitting and box.height >= max(18, 0.03 * min(canvas)) and rng.random() < 0.6:
        fields["text"] = pick(rng, fitting)
    if item.underlay:
        fields["underlay"] = True
    if rng.random() < detail:
        known = pick(rng, ("size", "size", "size", "box", "box", "box", "near", "near", "near and size"))
        if "size" in known:
            fields["size"] = _lengths(rng, box[2:], canvas)
        if "box" in known:
            fields["box"] = _lengths(rng, box, canvas)
        if "near" in known:
            reach = np.minimum(0.025 * np.array(canvas), np.array(box[2:]) / 3)
            shift = rng.normal(0, 0.01 * np.array(canvas), (2, 2)).clip(-reach, reach).astype(int)
            rough = np.add(box, np.concatenate([shift[0], shift[1] - shift[0]]))
            fields["near"] = _lengths(rng, rough.tolist(), canvas)
    return fields


def _true_relations(elements: Sequence[Element], height: int) -> Iterator[list[str]]:
    for element in elements:
        third = int(3 * (element.box.top + element.box.height / 2) // height)
        yield [element.id, "in", ("top", "middle", "bottom")[third]]
    for one, other in permutations(elements, 2):
        a, b = one.box, other.box
        ratio = a.width * a.height / (b.width * b.height)
        yield [one.id, "larger" if ratio > 1.1 else "smaller" if ratio < 0.9 else "equal", other.id]
        gaps = {
            "above": b.top - a.bottom,
            "below": a.top - b.bottom,
            "left_of": b.left - a.right,
            "right_of": a.left - b.right,
        }
        yield from ([one.id, kind, other.id] for kind, gap in gaps.items() if gap >= 0)


def _lengths(rng: np.random.Generator, pixels: Sequence[float], extents: tuple[int, int]) -> list[Any]:
    """Writes lengths, which alternate between the two axes, as pixels, as percentages or as a mix."""
    share = pick(rng, (0, 0, 0.5, 1))
    return [
        f"{100 * length / extents[index % 2]}%" if rng.random() < share else length
        for index, length in enumerate(pixels)
    ]


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]
