"""Chooses a template: for each size, the model's arrangement that suits a sample of photos and words best."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import UInt8
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box, Element
from ralf_jax.poster.brief import Brief, load_brief
from ralf_jax.poster.brief.resolve import resolve
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import BriefLike, Designer, check_counts
from ralf_jax.poster.drafts import Draft, drafts, styles_for
from ralf_jax.poster.framing.sizes import Size, SizeLike
from ralf_jax.poster.pools import gather
from ralf_jax.poster.search import Effort
from ralf_jax.poster.template import Area, Arrangement, Template, Treatment, is_alike, pixels, size_key
from ralf_jax.poster.template.briefs import on_two_lines, plainly_fits, standing_for, suitability
from ralf_jax.poster.template.colors import ink_for, treated
from ralf_jax.poster.template.jury import Jury
from ralf_jax.poster.template.pouring import has_pins, is_mirrored, other_ids, prepared
from ralf_jax.poster.template.tracing import Placed, trace
from ralf_jax.poster.template.words import by_ids
from ralf_jax.poster.view import View
from ralf_jax.render.alignment import own_underlays
from ralf_jax.render.fills import panel_color
from ralf_jax.render.palette import Palette, brand_palette, palette_of
from ralf_jax.typeset.packing import STRIP
from ralf_jax.typeset.roles import reads_leftwards
from ralf_jax.typeset.style import Style

# The quantiles of each text's length that the model lays out. The second is for where many rows then misfit.
_DEMANDS = 0.7, 0.95
_FEW_MISFITS = 0.05  # of the rows
_FINALISTS = 5  # arrangements that the sample's words are poured into
_LOGO_GUTTER = 0.3  # of a strip's height
_SAME_EDGE = 2  # pixels
_SWATCH = 256  # pixels on the longer side of the plain picture that stands in for a photo


class _Rival(NamedTuple):
    template: Template
    cost: float
    misfits: float  # the share of the sample's words


def choose_template(
    designer: Designer,
    sample: Sequence[tuple[str | Path | Image.Image | View, BriefLike]],
    sizes: Sequence[SizeLike] = (),
    seed: int = 0,
    candidates: int = 32,
    template: Template | None = None,
) -> Template:
    """With no sizes, for the photos' own. A given `template` only gains the sizes that it lacks."""
    chooser = Chooser(
        designer, [photo for photo, _ in sample], [load_brief(brief) for _, brief in sample], seed, candidates
    )
    for size in chooser.lacking(template, sizes):
        template = chooser.add(template, size, sizes)
    assert template
    return template


class Chooser:
    """`briefs` need not be those of the photos: words cost little, so a sheet gives more of them."""

    def __init__(
        self,
        designer: Designer,
        photos: Sequence[str | Path | Image.Image | View],
        briefs: Sequence[Brief],
        seed: int = 0,
        candidates: int = 32,
    ) -> None:
        check_counts(1, candidates, seed)
        if not (photos and briefs):
            raise InputError("sample: is empty")
        self._designer, self._briefs, self._seed, self._candidates = designer, briefs, seed, candidates
        self._views = [bare(each if isinstance(each, View) else designer.look(each)) for each in photos]
        self._rtl = 2 * sum(1 for brief in briefs if reads_leftwards(brief.contents)) > len(briefs)

    def lacking(self, template: Template | None, sizes: Sequence[SizeLike]) -> list[Size]:
        """The largest first, since it has every element to choose colours for."""
        wanted = sizes or filter(None, [self._briefs[0].fit.canvas])
        found = [prepared(self._designer, self._views[0], self._briefs[0], size)[0].size for size in wanted]
        if found:
            found = [size for size in found if not (template and size_key(size) in template.sizes)]
        else:
            for size, _ in Counter(view.size for view in self._views).most_common():
                is_served = any(is_alike(size, other) for other in found)
                found += [] if is_served or (template and template.arrangement(size)) else [size]
        return sorted(dict.fromkeys(found), key=lambda size: -size.unit)

    def add(
        self,
        template: Template | None,
        size: Size,
        sizes: Sequence[SizeLike],
        others: Sequence[Template] = (),
    ) -> Template:
        """`sizes` are all that were asked for. The look differs from those of `others` where it can."""
        asked = size if sizes or self._briefs[0].fit.canvas else None
        photos = [view for view in self._views if asked or is_alike(view.size, size)]
        briefs = [brief.at(*size[:2], dpi=size.dpi) for brief in self._briefs]
        template = template or self._blank(self.lacking(None, sizes), others)
        taken = [
            Box(*each.frame)
            for other in others
            if other.style == template.style and (each := other.arrangement(size))
        ]
        best: _Rival | None = None
        fault = None
        for demand in (*_DEMANDS, 0):
            if best and (best.misfits <= _FEW_MISFITS or not demand):
                break  # the shortest words are only for a size that holds no others
            brief = standing_for(briefs, demand, self._rtl)
            brief = on_two_lines(brief) if demand == _DEMANDS[-1] else brief
            brief = brief.model_copy(update={"style": brief.style or template.style})
            views = [self._at(view, brief, size, asked, template) for view in photos]
            try:
                best = self._challenged(best, template, views, brief, briefs, taken)
            except InputError as error:
                fault = error
        if not best:
            assert fault
            raise fault
        return best.template

    def _at(self, view: View, brief: Brief, size: Size, asked: Size | None, template: Template) -> View:
        """Words that read on one photo are lost on the next, so by default they get a panel."""
        found = prepared(self._designer, view, brief, size)[0]
        fit = found.fit
        if fit.mode == "auto" and not has_pins(brief):
            fit = fit.model_copy(update={"mode": "panel"})
        found = replace(found, fit=fit, colors=brief.palette or template.palette, palette=self._palette)
        return found if asked else replace(found, is_sized=False)

    def _challenged(
        self,
        best: _Rival | None,
        template: Template,
        views: Sequence[View],
        brief: Brief,
        briefs: Sequence[Brief],
        taken: Sequence[Box],
    ) -> _Rival | None:
        """By the model's best few arrangements of this brief."""
        lead = sorted(views, key=lambda view: view.subject.narrowest)[len(views) // 2]
        search = self._designer.search(lead, brief, self._seed)
        search.scorer = jury = Jury(search.scorer, views, taken)
        pool = gather(search, brief, 1, self._candidates)
        if all(each.slots.plan.apart for each in pool):  # a round badge must keep off every row's subject
            plan, left_out = pool[0].slots.plan, pool[0].left_out
            in_words = Draft(plan.spec, plan.style, plan.size, left_out, True, badge_apart=False)
            pool += search(in_words, Effort(self._candidates, 1, _FINALISTS))
        for own, candidate in jury.finalists(pool)[:_FINALISTS]:
            if (most := best.cost - own if best else math.inf) <= 0:
                break
            found = self._with(template, lead, brief, candidate)
            words, misfits = suitability(found, briefs, lead.size, self._designer.model.labels, most)
            best = _Rival(found, own + words, misfits) if words < most else best
        return best

    def _with(self, template: Template, lead: View, brief: Brief, candidate: Candidate) -> Template:
        """With the candidate's arrangement, and colours for the elements that have none yet."""
        plan, placement = candidate.slots.plan, candidate.slots.framing.placement
        names = {own: name for name, own in other_ids(template, plan.spec).items()}
        arrangement = by_ids(_off_the_logo(traced(candidate), candidate), names)
        rtl = is_mirrored(template, brief) != (template.direction == "rtl")
        template = template.with_size(plan.size, arrangement, rtl)
        if all(names.get(each.id, each.id) in template.elements for each in candidate.elements):
            return template
        known = {
            part.id: template.elements.get(names.get(part.id, part.id), Treatment())
            for part in plan.spec.parts
        }
        parts = treated(plan.spec, known, ink_for(template, brief, bool(arrangement.stage)), True).parts
        elements = list(candidate.elements)
        for at, part in enumerate(parts):
            elements[at] = elements[at].with_content(
                color=part.content.color, underlay_color=part.content.underlay_color
            )
        if placement.has_panel:
            placement = placement._replace(color=lead.fit.color or template.ground)
        # Words that lie on the photo need its tones, and those on a panel only a ground like most photos'.
        picture = (
            Image.fromarray(lead.subject.pixels) if arrangement.stage else Image.new("RGB", (8, 8), self._rim)
        )
        drawn = Design.of(
            replace(lead, image=picture), placement, candidate.slots.in_blocks(elements), plan.style
        ).elements
        backed = own_underlays(drawn)
        bare = [
            e
            for at, e in enumerate(drawn)
            if e.content.text and at not in backed and not e.content.underlay_color
        ]
        ink = template.ink or next(
            (each.content.color for each in bare if each.content.role == "headline"), None
        )
        treatments = {
            names.get(each.id, each.id): treatment_of(
                each.with_content(color=None) if each in bare and each.content.color == ink else each,
                each.id not in known,
            )
            for each in drawn
        }
        return template.model_copy(update={"elements": treatments | template.elements, "ink": ink})

    def _blank(self, sizes: Sequence[Size], others: Sequence[Template]) -> Template:
        """A style and a ground, with no size yet."""
        library, brief = self._designer.library, standing_for(self._briefs, _DEMANDS[0], self._rtl)
        styles = styles_for(brief, self._seed, 1)
        styles.sort(key=lambda style: any(style == other.style for other in others))
        style = next(
            (style for style in styles if all(self._holds(style, size) for size in sizes)), styles[0]
        )
        colors = brief.palette or tuple(library.palette if library else ())
        palette = (brand_palette(colors) if colors else self._palette).in_style(style)
        parts = resolve(brief, *sizes[0][:2], self._designer.model.labels).parts
        ground = brief.fit.color or panel_color(palette, style, [part.content for part in parts], self._rims)
        return Template.model_construct(
            style=style, direction="rtl" if self._rtl else "ltr", palette=colors, ground=ground
        )

    def _holds(self, style: Style, size: Size) -> bool:
        model = self._designer.model
        brief = standing_for(
            [each.at(*size[:2], dpi=size.dpi) for each in self._briefs], _DEMANDS[0], self._rtl
        )
        with suppress(InputError):
            is_plain = plainly_fits(self._designer, brief, size, style)
            return is_plain or bool(drafts(brief, style, size, model.labels, model.config.slots))
        return False

    @cached_property
    def _palette(self) -> Palette:
        return palette_of(Image.fromarray(np.concatenate([view.subject.pixels for view in self._views])))

    @cached_property
    def _rims(self) -> UInt8[np.ndarray, "pixels 3"]:
        whole = Box(0, 0, 1, 1)
        return np.concatenate([view.subject.rim(whole, whole) for view in self._views])

    @property
    def _rim(self) -> tuple[int, ...]:
        return tuple(np.median(self._rims, 0).astype(int).tolist())


def bare(view: View) -> View:
    """Without the photo's pixels, which a sample of large ones would fill the memory with."""
    scale = min(1, _SWATCH / max(view.image.size))
    return replace(view, image=Image.new("L", [max(1, round(scale * side)) for side in view.image.size]))


def _off_the_logo(arrangement: Arrangement, candidate: Candidate) -> Arrangement:
    """On a strip, a title of one line is level with the logo, and would read as the rest of its name."""
    size = candidate.slots.plan.size
    if size.width < STRIP * size.height or not arrangement.areas:
        return arrangement
    main = Box(*arrangement.areas[0].box)
    left, top, right, bottom = main.edges
    for logo in (each.box for each in candidate.elements if each.content.role == "logo"):
        if logo.top < bottom and top < logo.bottom:
            gutter = min(_LOGO_GUTTER * size.height, logo.gap(main) + _LOGO_GUTTER * main.width)
            left = max(left, logo.right + gutter) if logo.right <= left else left
            right = min(right, logo.left - gutter) if right <= logo.left else right

    def moved(area: Area) -> Area:
        """What lines up with the headline goes with it."""
        box = Box(*area.box)
        start = left if abs(box.left - main.left) <= _SAME_EDGE else box.left
        end = right if abs(box.right - main.right) <= _SAME_EDGE else box.right
        return area.model_copy(update={"box": pixels(Box.from_edges(start, box.top, end, box.bottom))})

    return arrangement.model_copy(update={"areas": tuple(map(moved, arrangement.areas))})


def treatment_of(element: Element, is_added: bool = False) -> Treatment:
    content = element.content
    label = element.label if is_added else None
    return Treatment(
        role=content.role, label=label, color=content.color, underlay_color=content.underlay_color
    )


def traced(candidate: Candidate) -> Arrangement:
    slots, elements = candidate.slots, candidate.elements
    plan, blocks, flowing = slots.plan, [], set[int]()
    for group, members in enumerate(plan.members):
        if group in plan.apart or (plan.groups[group].kind == "logo" and len(members) == 1):
            continue
        own = [*members, *(plan.underlays[at] for at in members if at in plan.underlays)]
        box = Box(*pixels(Box.around(elements[at].box for at in own)))
        blocks.append(Placed([elements[at] for at in members], box, candidate.aligns[group]))
        flowing.update(own)
    fixed = [element for at, element in enumerate(elements) if at not in flowing]
    placement, division = slots.framing.placement, slots.framing.division
    frame = division.window if placement.has_panel else Box(0, 0, *plan.size[:2])
    found = trace(blocks, fixed, frame, plan.area, plan.size, plan.style, slots.packing.gap, division.fade)
    return found.model_copy(update={"omit": candidate.left_out[::-1]})
