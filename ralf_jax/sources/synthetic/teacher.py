"""The starter's teacher: sets blocks of text in a house style, by search, in the calm part of a photo."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from ralf_jax.layout.boxes import BoxMeans, area, from_edges, intersection
from ralf_jax.layout.element import LOGO, TEXT, UNDERLAY
from ralf_jax.layout.layouts import Layout
from ralf_jax.sources.synthetic.styles import Item, TeacherStyle, draw_items

LABELS = (LOGO, TEXT, UNDERLAY)
SCALES = np.array([1, 0.87, 0.75, 0.64, 0.54])
COLUMNS = np.array([1, 0.62, 0.45, 0.33])  # widest line, as a share of the room between the margins
SUBJECT_COST, CLUTTER_COST, SHRINK_COST = 9.0, 2.2, 1.7
SMALLEST = 0.03  # line height
SPLIT_COST = 0.45  # two blocks must be this much clearer of the subject than one
GAP = 0.04  # between blocks
PANEL_PADDING = 0.032


class PlacedBlock(NamedTuple):
    """Items set one above another. Edges are in units of the square root of the canvas's area."""

    items: list[int]
    edges: Float[np.ndarray, "items 4"]  # with the padding of any underlay
    padding: Float[np.ndarray, "items 2"]
    outline: Float[np.ndarray, " 4"]
    scale: float
    cost: float


@dataclass(frozen=True)
class Wish:
    """Where a block would go on an empty canvas, each from 0 to 1, and how much the height matters."""

    across: float
    down: float
    insistence: float


class Teacher:
    def __init__(
        self, saliency: Float[np.ndarray, "rows columns"], clutter: Float[np.ndarray, "n n"], aspect: float
    ) -> None:
        subject, busy = (cv2.resize(m, (96, 96), interpolation=cv2.INTER_AREA) for m in (saliency, clutter))
        # A halo around the subject keeps words from crowding it.
        subject = np.maximum(subject, 0.8 * cv2.GaussianBlur(subject, (0, 0), 3))
        self._cost = BoxMeans(SUBJECT_COST * subject + CLUTTER_COST * busy)
        self._canvas = np.array([np.sqrt(aspect), 1 / np.sqrt(aspect)])

    def design(self, style: TeacherStyle, slots: int, rng: np.random.Generator) -> Layout:
        items, panel = draw_items(style, rng), bool(rng.random() < style.panel)
        while True:
            count = len(items) + sum(item.padding[0] > 0 for item in items) + panel
            blocks = self._arrange(items, style, panel, rng) if count <= slots else None
            if blocks:
                return self._layout(items, blocks, panel, slots)
            # Too much for this canvas: shed the last text, or at the end shorten the only one.
            texts = sum(not item.is_logo for item in items)
            items = items[: texts - 1] + items[texts:] if texts > 1 else [Item(2, items[0].size * 0.7)]
            panel = False
            if items[0].size < SMALLEST / 4:
                return Layout.of([LABELS.index(TEXT)], [0.5, 0.5, 0.8, 0.8], slots=slots)

    def _arrange(
        self, items: list[Item], style: TeacherStyle, panel: bool, rng: np.random.Generator
    ) -> list[PlacedBlock] | None:
        texts = [i for i, item in enumerate(items) if not item.is_logo]
        logos = [[i] for i, item in enumerate(items) if item.is_logo]
        footer = []
        if len(texts) > 2 and not items[texts[-1]].padding[0] and rng.random() < style.footer:
            footer = [[texts.pop()]]
        lesser = sorted(texts[1:], key=lambda i: items[i].padding[0] > 0)  # buttons close a block
        lead = [0]
        if len(lesser) > 1 and items[lesser[0]].length < 13 and rng.random() < style.kicker:
            lead.insert(0, lesser.pop(0))
        if logos and rng.random() < style.lockup:
            lead = logos.pop(0) + lead

        def place(*groups: list[int]) -> list[PlacedBlock] | None:
            return self._place_all(items, [*groups, *footer], style, panel, rng)

        def cost(blocks: list[PlacedBlock] | None) -> float:
            if not blocks:
                return np.inf
            mean = np.average([b.cost for b in blocks], weights=[area(b.edges).sum() for b in blocks])
            return float(mean) + SPLIT_COST * (len(blocks) - len(footer) - 1)

        apart = bool(lesser) and rng.random() < style.split
        blocks = None if apart else place(lead + lesser)
        for cut in sorted({len(lesser) // 2, 0}, reverse=True) if lesser else ():
            if cost(blocks) > 1.3:
                blocks = min(blocks, place(lead + lesser[:cut], lesser[cut:]), key=cost)
        for logo in logos if blocks else ():
            assert blocks is not None
            wish = Wish(style.align, 0, 0.7)
            block = self._place(items, logo, style, wish, blocks, 0, rng)
            if block is None:
                return None
            blocks.append(block)
        return blocks

    def _place_all(
        self,
        items: list[Item],
        groups: list[list[int]],
        style: TeacherStyle,
        panel: bool,
        rng: np.random.Generator,
    ) -> list[PlacedBlock] | None:
        blocks: list[PlacedBlock] = []
        wish = Wish(style.align, style.height, 0.45)
        if self._canvas[0] > 2.5 * self._canvas[1]:
            wish = Wish(style.align, 0.5, 0.6)
        elif len(groups) > 1:
            wish = Wish(style.align, 0, 0.8)  # the headline is read first
        for group in groups:
            block = self._place(
                items, group, style, wish, blocks, PANEL_PADDING * (panel and not blocks), rng
            )
            if block is None:
                return None
            blocks.append(block)
            if wish.down != 0.5:
                middle = (blocks[0].outline[0] + blocks[0].outline[2]) / 2 / self._canvas[0]
                wish = Wish(style.align if abs(middle - 0.5) < 0.1 else float(middle > 0.5), 1, 0.8)
        return blocks

    def _place(
        self,
        items: list[Item],
        group: list[int],
        style: TeacherStyle,
        wish: Wish,
        placed: list[PlacedBlock],
        inset: float,
        rng: np.random.Generator,
    ) -> PlacedBlock | None:
        """Tries every size and wrapping of a block at every anchor."""
        margin = min(style.margin, 0.1 * self._canvas.min())
        room = self._canvas - 2 * (margin + inset)
        rows = [items[i] for i in group]
        scales = np.array([1, 0.8]) * np.sqrt(placed[0].scale) if placed else SCALES
        shapes, padding, scale, shape_cost = _stacks(rows, scales, room[0], style)
        size = shapes[..., 2:].max(1)

        wide = self._canvas[0] > 2.5 * self._canvas[1]
        across = np.linspace(0, 1, 7 if wide else 3)
        down = np.array([0, 0.5, 1]) if wide else np.array([0, 0.08, 0.18, 0.32, 0.5, 0.82, 0.92, 1])
        if placed and not wide:
            down = np.array([0.0, 1.0])  # a lesser block is anchored to an edge, never adrift
        anchors = np.stack(np.meshgrid(across, down), -1).reshape(-1, 2)
        corners = margin + inset + anchors * (room - size)[:, None]  # shapes, anchors, 2
        edges = shapes[:, None] + np.tile(corners, 2)[:, :, None]
        outlines = np.concatenate([corners - inset, corners + size[:, None] + inset], -1)

        judged = outlines[:, :, None] if inset else edges
        weights = area(judged)
        cost = (self._cost(judged / np.tile(self._canvas, 2)) * weights).sum(-1) / weights.sum(-1)
        cost += shape_cost[:, None] + wish.insistence * np.abs(anchors[:, 1] - wish.down)
        cost += 0.1 * (anchors[:, 1] % 0.5 > 0) + (0.15 if wide else 0.45) * (anchors[:, 0] != wish.across)
        cost[(size > room + 1e-9).any(-1)] = np.inf
        if not wide and style.align != 0.5:
            cost[:, anchors[:, 0] == 0.5] += 2  # a flush block floating mid-canvas looks like a mistake
        if placed and not rows[0].is_logo:
            cost += 1.5 * (
                outlines[..., 3] < placed[0].outline[3 - 2 * wide]
            )  # it is read after the headline
        for block in placed:
            cost[intersection(outlines, block.outline + GAP * np.array([-1, -1, 1, 1])) > 0] = np.inf
        best = np.unravel_index(np.argmin(cost - 0.05 * rng.gumbel(size=cost.shape)), cost.shape)
        if np.isinf(cost[best]):
            return None
        return PlacedBlock(group, edges[best], padding[best[0]], outlines[best], scale[best[0]], cost[best])

    def _layout(self, items: list[Item], blocks: list[PlacedBlock], panel: bool, slots: int) -> Layout:
        found = {i: rest for b in blocks for i, *rest in zip(b.items, b.edges, b.padding, strict=True)}
        rows, underlays = [], [blocks[0].outline] if panel else []
        for index, item in enumerate(items):
            edges, padding = found[index]
            rows.append((LOGO if item.is_logo else TEXT, edges + np.r_[padding, -padding], item.length))
            if padding.any() and not (panel and index in blocks[0].items):
                underlays.append(edges)
        names, edges, lengths = zip(*rows, *((UNDERLAY, edges, 0) for edges in underlays), strict=True)
        boxes = from_edges(np.array(edges) / np.tile(self._canvas, 2))
        return Layout.of([LABELS.index(name) for name in names], boxes, lengths, slots)


def _stacks(
    rows: list[Item], scales: Float[np.ndarray, " scales"], room: float, style: TeacherStyle
) -> tuple[
    Float[np.ndarray, "shapes rows 4"],
    Float[np.ndarray, "shapes rows 2"],
    Float[np.ndarray, " shapes"],
    Float[np.ndarray, " shapes"],
]:
    """A block's edges from its own corner, padding, scale and cost, for each scale and column width."""
    scale, column = (grid.reshape(-1, 1) for grid in np.meshgrid(scales, COLUMNS * room))
    length, full = np.array([(row.length, row.size) for row in rows]).T
    padding = np.array([row.padding for row in rows])
    # Small type shrinks less than large, so that it stays legible.
    size = np.maximum(full * scale ** np.where(full > 0.08, 1, 0.6), np.minimum(SMALLEST, full))
    most = np.array(
        [1 if row.is_logo or row.padding[1] > 0.2 else min(4, row.length // 2.3 or 1) for row in rows]
    )
    lines = np.minimum(np.ceil(length * size / column), most)
    padding = padding * size[..., None]
    width = length * size / lines * np.where(lines > 1, 1.08, 1) + 2 * padding[..., 0]
    height = lines * size + 2 * padding[..., 1]

    roomy = np.array([row.is_logo or row.padding[0] > 0 for row in rows])
    gaps = np.minimum(size[:, 1:], size[:, :-1]) * (style.leading + 0.3 * (roomy[1:] | roomy[:-1]))
    bottom = (height + np.pad(gaps, ((0, 0), (1, 0)))).cumsum(1)
    left = style.align * (width.max(1, keepdims=True) - width)
    cost = -SHRINK_COST * np.log(scale[:, 0] / scales[0]) + (0.07 * (lines - 1) ** 2).sum(1)
    return np.stack([left, bottom - height, left + width, bottom], -1), padding, scale[:, 0], cost
