"""How much room a poster's groups need: the shapes and scale at which they fit a band or a column.

A packing settles only the blocks' sizes and their reading order. The model places them.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, dropwhile, islice, zip_longest
from typing import Literal, NamedTuple

from ralf_jax.typeset.flow import Block, Course, Group
from ralf_jax.typeset.scale import Scale
from ralf_jax.typeset.style import Style
from ralf_jax.typeset.text import FLAW_COST

# Across the canvas; one band at each end; down one side; a band over a short column.
Form = Literal["band", "split", "column", "corner"]
LogoPlace = Literal["above", "beside", "below"]  # the words
Rows = tuple[tuple[tuple[int, ...], ...], ...]  # rows of columns of groups, by index

STRIP = 2.6  # the aspect ratio from which a canvas is read from side to side

_BAND_STEPS = 0, 2, 5, 8  # of the scales, from the first that fits
_COLUMNS = 0.36, 0.42, 0.48, 0.55, 0.62  # of the width
_STRIP_PHOTOS = 1.3, 1.65, 2.1, 2.75  # what a strip leaves for the photo, over the usable height
_USUAL_BAND, _DEEPEST_BAND = 0.4, 0.68  # of the height
_NARROWEST_CANVAS, _WIDEST_CANVAS = 0.6, 1.6  # the aspect ratios that columns, and bands, stop at
_TWO_COLUMNS, _THREE_COLUMNS = 1.6, 3.2  # the aspect ratios of a room from which it may have them
_AIRY = 0.56
_BADGE_TYPE = 1.3  # a badge that stands by the subject has type this much larger
_LARGEST_BADGE = 9.5  # the root of its area, in sizes of the small print
GUTTER = 2.1  # between columns, in gaps
_LEGAL_GAP, LOGO_GAP = 0.75, 1.35
MOST_AIR = 1.6  # the most that gaps between blocks grow where a room has height to spare
_INTO_GAPS = 0.5  # of that height
_AIR_MERIT = 0.55  # of gaps so much wider, beside the log of the headline's size
_FLAW_REACH = 5  # scales that are tried after the first that fits, for cleaner breaks
_CLEAN = 0.3  # flaws, under which none are tried
# In sizes of the small print: the least width of a message beside another column, and beside a photo;
# and the most of a legal line under a strip's offer.
_NARROWEST, _NARROWEST_COLUMN, _WIDEST_FOOTNOTE = 9, 14.5, 17


class Packing(NamedTuple):
    form: Form
    scale: Scale
    blocks: dict[int, Block]  # by group
    rooms: tuple[Rows, ...]
    extents: tuple[tuple[int, int], ...]  # each room's width, and the height that it needs
    gap: int
    legal: tuple[int, ...]  # the groups that are small print
    share: float = 0  # of the usable area that its rooms take, or on a strip of what the photo can spare
    is_outgrown: bool = False  # a column is taller than the words beside it, and would lead in their place
    air: float = 1  # how much wider `gap` is than the scale's

    @property
    def flaws(self) -> float:
        return sum(block.flaws for block in self.blocks.values())

    @property
    def depth(self) -> int:
        return sum(extent[1] for extent in self.extents)

    @property
    def is_airy(self) -> bool:
        """It leaves the photo about half of the canvas."""
        return self.share <= _AIRY

    @property
    def is_stacked(self) -> bool:
        """Otherwise it has columns, and so cannot be centred."""
        return all(len(columns) == 1 for rows in self.rooms for columns in rows)

    @property
    def lines(self) -> int:
        """In its fullest column."""
        columns = (column for rows in self.rooms for column in zip_longest(*rows, fillvalue=()))
        return max((sum(self.blocks[at].lines for at in chain(*each)) for each in columns), default=0)

    def merit(self, height: float) -> float:
        """In a room so high. Type gives way to air only while it is comfortable."""
        air = self.aired([height]).air if self.scale.is_comfortable else 1
        return math.log(self.scale.headline) - FLAW_COST * self.flaws + _AIR_MERIT * math.log(air)

    def aired(self, heights: Sequence[float]) -> "Packing":
        """With the gaps of a stack opened as far as rooms of these heights let them."""
        if not (self.is_stacked and self.rooms):
            return self
        spare = [height - depth for height, (_, depth) in zip(heights, self.extents, strict=True)]
        gaps = self._gaps()
        air = min([MOST_AIR, *(1 + _INTO_GAPS * a / b for a, b in zip(spare, gaps, strict=True) if b)])
        if air <= 1:
            return self
        found = self._replace(gap=math.floor(air * self.gap), air=air)
        grown = zip(self.extents, gaps, found._gaps(), strict=True)
        return found._replace(extents=tuple((width, depth + new - old) for (width, depth), old, new in grown))

    def _gaps(self) -> list[int]:
        """Their sum in each room of a stack."""
        stacks = ([group for (column,) in rows for group in column] for rows in self.rooms)
        return [sum(map(self.gap_before, stack[1:])) for stack in stacks]

    def gap_before(self, group: int) -> int:
        return _gap_before(group, self.gap, self.legal)

    def last_column(self, group: int) -> tuple[int, int] | None:
        """The size of the last column of a row of several, if this group shares that with others."""
        for columns in chain(*self.rooms):
            if len(columns) > 1 and len(columns[-1]) > 1 and group in columns[-1] and 0 not in columns[-1]:
                blocks, gaps = [self.blocks[at] for at in columns[-1]], map(self.gap_before, columns[-1][1:])
                return max(each.width for each in blocks), sum(each.height for each in blocks) + sum(gaps)
        return None

    def order(self, first: int, second: int) -> Literal["above", "left_of"] | None:
        """How one group comes before another, if it does."""
        places = {
            group: (room, row, column, rank)
            for room, rows in enumerate(self.rooms)
            for row, columns in enumerate(rows)
            for column, groups in enumerate(columns)
            for rank, group in enumerate(groups)
        }
        if first not in places or second not in places or places[first] > places[second]:
            return None
        is_beside = places[first][:2] == places[second][:2] and places[first][2] != places[second][2]
        return "left_of" if is_beside else "above"


class Packer:
    """`area` is the width and height inside the margins. Groups in `apart` are set, but take no room."""

    def __init__(
        self,
        groups: Sequence[Group],
        apart: Sequence[int],
        style: Style,
        area: tuple[float, float],
        sizes: Callable[[int, Scale], Sequence[float]],
    ) -> None:
        self._groups, self._apart, self._style, self._area, self._sizes = groups, apart, style, area, sizes
        self._blocks: dict[tuple[int, Scale, float, Course], Block | None] = {}
        self._packed = cache(self._set)
        self.is_strip = area[0] >= STRIP * area[1]
        kinds = {at: group.kind for at, group in enumerate(groups) if at not in apart}
        self._logos, self._words, self._offers, self._legal = (
            tuple(at for at in kinds if kinds[at] == kind) for kind in ("logo", "words", "offer", "legal")
        )
        self._courses: list[Course] = ["stack", "row"] if self._offers else ["stack"]
        self._courses += ["run on"] if any(group.may_run_on(area) for group in groups) else []

    def packings(self, scales: Sequence[Scale], share: float = 1) -> list[Packing]:
        """Those that leave room for the photo, and take at most `share` of what they might."""
        width, height = self._area
        found: list[Packing | None] = []
        if self.is_strip:
            widths = [width - photo * height for photo in _STRIP_PHOTOS]
            widths = [each for each in widths if each > 0.4 * width]
            widths += [each * width for each in _COLUMNS[2:] if each * width < min(widths, default=width)]
        else:
            widths = [each * width for each in _COLUMNS] if width > _NARROWEST_CANVAS * height else []
            widths = [each for each in widths if each >= narrowest_column(scales[0])] or widths[-1:]
            found += (
                self._bands(scales, _DEEPEST_BAND * height * share) if width < _WIDEST_CANVAS * height else []
            )
        found += [self.column(scales, math.floor(each), height * share) for each in widths]
        return list({(p.rooms, p.scale, p.extents): p for p in found if p}.values())

    def column(self, scales: Sequence[Scale], width: float, height: float) -> Packing | None:
        """The best in a room of this size."""
        plans = [(rows,) for rows in self._plans(width, height, self.is_strip)]
        found: list[Packing] = []
        for fitting in islice(self._from_first_fit("column", plans, scales, width, height), _FLAW_REACH + 1):
            found += fitting
            if found and found[-1].flaws < _CLEAN and not _may_gain_air(found[-1], height):
                break
        best = max(found, key=lambda packing: packing.merit(height), default=None)
        return best and best._replace(
            extents=((math.floor(width), best.extents[0][1]),), share=self._share(width)
        )

    def corner(self, scale: Scale, width: float, logo: LogoPlace) -> Packing | None:
        """The words across the whole area, and the offer in a column of this width under them."""
        logos, words = self._logos, self._words
        # Over a legal line, a low logo would be buried.
        if (
            not (words and self._offers)
            or (logo != "above" and not logos)
            or (logo == "below" and self._legal)
        ):
            return None
        top = {"above": [logos + words], "beside": [words, logos], "below": [words]}[logo]
        foot = self._offers + self._legal + (logos if logo == "below" else ())
        upper = self._packed("corner", scale, (_tidy([top]),), self._area[0], "stack")
        lower = self._packed("corner", scale, (_tidy([[foot]]),), width, "stack")
        if not (upper and lower) or upper.is_outgrown:
            return None
        return upper._replace(
            blocks=upper.blocks | lower.blocks,
            rooms=upper.rooms + lower.rooms,
            extents=upper.extents + lower.extents,
        )

    def _share(self, width: float) -> float:
        across, down = self._area
        if not self.is_strip or width >= across:
            return width / across
        return _AIRY * width / (across - _STRIP_PHOTOS[1] * down)

    def _bands(self, scales: Sequence[Scale], height: float) -> Iterator[Packing]:
        width = self._area[0]
        logos, words, offers, legal = self._logos, self._words, self._offers, self._legal
        bands: list[tuple[Rows, ...]] = [
            (rows,) for rows in self._plans(width, _USUAL_BAND * self._area[1], False)
        ]
        stack, *others = bands
        families: list[tuple[Form, list[tuple[Rows, ...]]]] = [("band", [stack]), ("band", others)]
        if words and offers + legal:
            ends = _tidy([[offers + legal]])
            families.append(("split", [(_tidy([[logos + words]]), ends)]))
        if logos and words:
            families.append(("split", [(_tidy([[logos]]), _tidy([[words + offers + legal]]))]))
        for form, plans in families:
            steps = islice(self._from_first_fit(form, plans, scales, width, height), max(_BAND_STEPS) + 1)
            for step, fitting in enumerate(steps):
                if step in _BAND_STEPS and fitting:
                    yield min(fitting, key=_depth_with_flaws)

    def _plans(self, width: float, height: float, is_strip: bool) -> list[Rows]:
        """Three columns read as scattered, but on a strip."""
        logos, words, offers, legal = self._logos, self._words, self._offers, self._legal
        plans = [[[logos + words + offers + legal]]]
        has_price = any(each.role == "price" for at in offers for each in self._groups[at].members)
        if is_strip and width > _THREE_COLUMNS * height:
            plans += [[[logos, words + legal, offers]], [[logos, words, offers], [legal]]]
            plans += [[[logos, words, offers + legal]]] if offers and not has_price else []
        elif width > _TWO_COLUMNS * height:
            plans += [[[words + offers, logos], [legal]]]
            # A button alone in a far corner is stranded.
            if is_strip or has_price:
                plans += [[[logos + words, offers], [legal]], [[words, logos + offers], [legal]]]
        return list(dict.fromkeys(map(_tidy, plans)))

    def _from_first_fit(
        self,
        form: Form,
        plans: Sequence[tuple[Rows, ...]],
        scales: Sequence[Scale],
        width: float,
        height: float,
    ) -> Iterator[list[Packing]]:
        """At each scale, the plans that fit, with their offers stacked or in a row, as suits the room."""

        def small_enough(scale: Scale, rooms: tuple[Rows, ...]) -> Iterator[Packing]:
            options = (self._packed(form, scale, rooms, width, course) for course in self._courses)
            return (each for each in options if each and each.depth <= height)

        def best(scale: Scale, rooms: tuple[Rows, ...]) -> Packing | None:
            options = (each for each in small_enough(scale, rooms) if not each.is_outgrown)
            return (
                next(options, None) if form == "column" else min(options, key=_depth_with_flaws, default=None)
            )

        # What is small enough at one scale is so at all later ones.
        first = bisect_left(
            scales, True, key=lambda scale: any(any(small_enough(scale, each)) for each in plans)
        )
        found = ([each for rooms in plans if (each := best(scale, rooms))] for scale in scales[first:])
        return dropwhile(lambda fitting: not fitting, found)

    def _set(
        self, form: Form, scale: Scale, rooms: tuple[Rows, ...], width: float, course: Course
    ) -> Packing | None:
        gap, blocks, extents = scale.gap(self._style), dict[int, Block](), []
        gutter, is_strip, is_outgrown = round(GUTTER * gap), self.is_strip, False
        for rows in rooms:
            sizes = []
            for columns in rows:
                # The column with the words takes what the others leave.
                main = max(columns, key=lambda column: bool(set(column) & set(self._words)))
                spare, tallest = width, 0
                for column in sorted(columns, key=lambda column: column is main):
                    most = spare if column is main else 0.5 * width
                    if len(columns) > 1 and column is main and spare < _NARROWEST * scale.small:
                        return None
                    for group in column:
                        is_meant = group in (self._offers if course == "row" else self._words)
                        is_footnote = group in self._legal and column is not main
                        own = min(most, _WIDEST_FOOTNOTE * scale.small) if is_footnote else most
                        if not (block := self._block(group, scale, own, course if is_meant else "stack")):
                            return None
                        blocks[group] = block
                    spare -= max(blocks[group].width for group in column) + gutter
                    gaps = sum(_gap_before(group, gap, self._legal) for group in column[1:])
                    if len(column) > 1 and column[0] in self._logos and column[1] != 0:
                        gaps += round((LOGO_GAP - 1) * gap)
                    tallest = max(tallest, gaps + sum(blocks[group].height for group in column))
                is_outgrown |= not is_strip and _is_outgrown(main, columns, blocks, gap)
                sizes.append((width - spare - gutter, tallest))
            depth = sum(size[1] for size in sizes) + sum(
                _gap_before(each[0][0], gap, self._legal) for each in rows[1:]
            )
            extents.append((math.ceil(max((size[0] for size in sizes), default=0)), depth))
        for group in self._apart:
            if not (block := self._block(group, scale, self._area[0] / 2, "stack")):
                return None
            blocks[group] = block
        share = sum(extent[1] for extent in extents) / self._area[1]
        return Packing(form, scale, blocks, rooms, tuple(extents), gap, self._legal, share, is_outgrown)

    def _block(self, group: int, scale: Scale, width: float, course: Course) -> Block | None:
        key = group, scale, width, course
        if key not in self._blocks:
            sizes, room = self._sizes(group, scale), (width, self._area[1])
            if group in self._apart and not (badge := self._groups[group].members[0]).size:
                outline = badge.outlines[0]
                most = _LARGEST_BADGE * scale.small / math.sqrt(outline.width * outline.height)
                sizes = [max(round(min(_BADGE_TYPE * sizes[0], most), 1), scale.legible)]
            self._blocks[key] = self._groups[group].flow(sizes, scale, self._style, room, course)
        return self._blocks[key]


def narrowest_column(scale: Scale) -> float:
    """Beside a photo. In any narrower, words look crammed."""
    return _NARROWEST_COLUMN * scale.small


def _gap_before(group: int, gap: int, legal: Sequence[int]) -> int:
    """Group 0 has the headline, and only a logo comes before it."""
    return round(gap * (_LEGAL_GAP if group in legal else LOGO_GAP if group == 0 else 1))


def _may_gain_air(packing: Packing, height: float) -> bool:
    return packing.is_stacked and packing.scale.is_comfortable and packing.aired([height]).air < MOST_AIR


def _is_outgrown(
    main: Sequence[int], columns: Sequence[Sequence[int]], blocks: Mapping[int, Block], gap: int
) -> bool:
    def height(column: Sequence[int]) -> int:
        return sum(blocks[group].height + gap for group in column)

    return any(height(column) > height(main) for column in columns)


def _tidy(rows: Sequence[Sequence[tuple[int, ...]]]) -> Rows:
    """Without empty columns and rows."""
    return tuple(filter(None, (tuple(filter(None, columns)) for columns in rows)))


def _depth_with_flaws(packing: Packing) -> float:
    return max(1, packing.depth) * math.exp(FLAW_COST * packing.flaws)
