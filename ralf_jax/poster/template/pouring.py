"""Pours one photo and its brief into a template. Nothing is sampled."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ralf_jax.layout.element import Box, Element
from ralf_jax.poster.brief import Brief, load_brief
from ralf_jax.poster.brief.fit import Fit
from ralf_jax.poster.brief.spec import Spec
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import SCORE_SCALE, BriefLike, Designer
from ralf_jax.poster.drafts import spec_at
from ralf_jax.poster.framing.divisions import Division, unveiled, usable_area
from ralf_jax.poster.framing.sizes import Size, SizeLike, parse_size
from ralf_jax.poster.template import Arrangement, Template, pixels
from ralf_jax.poster.template.colors import ground_for, ink_for, is_on_brand, treated
from ralf_jax.poster.template.frames import fitted
from ralf_jax.poster.template.words import SetWords, by_ids, set_words
from ralf_jax.poster.view import View
from ralf_jax.render.scene import Side
from ralf_jax.typeset.packing import Packing
from ralf_jax.typeset.roles import reads_leftwards
from ralf_jax.typeset.scale import Scale
from ralf_jax.typeset.style import Style

OWN_LAYOUT = "it does not fit the template, and has a layout of its own"

_TREATED = "color", "weight", "case", "tracking"
_WORTH_A_LOSS = 1.08  # how much larger type must get, for an element to be left out
_OWN_CANDIDATES = 16  # for a row that has a layout of its own
# The words are set before the photo is fitted, so they count the same for every framing.
_SET = Packing("column", Scale(1, 1, 1, 1), {}, (), (), 0, ())


class Filling(NamedTuple):
    """A brief in an arrangement."""

    arrangement: Arrangement  # as this brief has it: scaled, mirrored, and by its own ids
    spec: Spec
    wording: SetWords
    left_out: tuple[str, ...]


def pour(
    designer: Designer, template: Template, view: View, brief: BriefLike, size: SizeLike | None = None
) -> Design:
    """`view` is from `designer.look`. A brief that cannot fit gets a layout of its own, and a warning."""
    view, brief = prepared(designer, view, load_brief(brief), size)
    style = brief.style or template.style
    view, ground = replace(view, colors=brief.palette or template.palette), ground_for(template, brief)
    if not (filling := fill(template, brief, view.size, designer.model.labels)):
        return _own_layout(designer, template, view, brief)
    arrangement, spec, wording, left_out = filling
    elements = [*wording.elements, *_added(template, arrangement, spec)]
    badges = [each for each in elements if _may_move(each, arrangement, spec)]
    others = [each.box for each in elements if each not in badges]
    division = division_of(arrangement, view.size, style, spec, others)
    framing, cost, places = fitted(view, division, others, [each.box for each in badges])
    moved = {each.id: replace(each, box=box) for each, box in zip(badges, places, strict=True)}
    placement = framing.placement
    placement = placement._replace(color=ground) if placement.has_panel else placement
    design = Design.of(view, placement, [moved.get(each.id, each) for each in elements], style, left_out)
    notes = (
        f"{name!r} is too long for the template, and has {share:.0%} of its type size"
        for name, share in wording.shrunk.items()
    )
    score = round(math.exp(-max(0, cost + wording.cost) / SCORE_SCALE), 4)
    return replace(design, score=score, warnings=(*notes, *design.warnings))


def prepared(designer: Designer, view: View, brief: Brief, size: SizeLike | None) -> tuple[View, Brief]:
    """Both at one size. A `fit` that pins some photo's crop is moved to cover its window with this photo."""
    wanted = size or brief.fit.canvas
    found = parse_size(wanted) if wanted else view.size
    own = brief.at(*found[:2], dpi=found.dpi)
    if own.fit.photo:
        window, (width, height) = Box(*(own.fit.window or (0, 0, *found[:2]))), view.image.size
        scale = max(window.width / width, window.height / height)
        photo = pixels(window._replace(width=scale * width, height=scale * height))
        own = own.model_copy(update={"fit": own.fit.model_copy(update={"photo": photo, "feather": None})})
    return replace(designer.fit(view, size, own), fit=own.fit), own


def fill(template: Template, brief: Brief, size: Size, labels: Sequence[str]) -> Filling | None:
    """`brief` is for this size. Optional elements go, last first, before type shrinks past its bounds."""
    if not (arrangement := template.arrangement(size)):
        return None
    if is_mirrored(template, brief):
        arrangement = arrangement.mirrored(size.width)
    whole = spec_at(brief, size, labels, ())
    names = other_ids(template, whole)
    arrangement, style = by_ids(arrangement, names), brief.style or template.style
    treatments = {names.get(name, name): each for name, each in template.elements.items()}
    ink = ink_for(template, brief, bool(arrangement.stage))
    optional = [str(element.id) for element in reversed(brief.elements) if element.optional]
    omitted = [name for name in optional if name in arrangement.omit][: len(brief.elements) - 1]
    left_out: tuple[str, ...] = ()
    best: Filling | None = None
    while True:
        spec = spec_at(brief, size, labels, [*omitted, *left_out]) if omitted or left_out else whole
        spec = treated(spec, treatments, ink, is_on_brand(template, brief))
        wording = set_words(spec, arrangement, style, size)
        # Leaving things out gives no room to a title that is too wide.
        if wording and (not best or wording.share > _WORTH_A_LOSS * best.wording.share):
            best = Filling(arrangement, spec, wording, left_out)
        spare = [
            n for n in optional if n not in (*omitted, *left_out) and (not wording or n in wording.crowded)
        ]
        if not spare or len(omitted) + len(left_out) + 1 == len(brief.elements):
            return best
        left_out += (spare[0],)


def has_pins(brief: Brief) -> bool:
    return bool(brief.avoid) or any(each.box or each.near for each in brief.elements)


def is_mirrored(template: Template, brief: Brief) -> bool:
    """A brief that says where anything goes is taken as it stands."""
    is_tied = has_pins(brief) or brief.fit.side or brief.fit.photo
    return not is_tied and reads_leftwards(brief.contents) != (template.direction == "rtl")


def other_ids(template: Template, spec: Spec) -> dict[str, str]:
    """For each of the template's ids that this brief lacks, the brief's own for the same role."""
    unknown = [at for at, part in enumerate(spec.parts) if part.id not in template.elements]
    ids, found = {part.id for part in spec.parts}, dict[str, str]()
    for at in unknown:
        part = spec.parts[at]
        for name, each in template.elements.items():
            if each.role and each.role == part.content.role and name not in ids and name not in found:
                found[name] = part.id
                found |= {f"{name}-underlay": other.id for other in spec.parts if other.covers == at}
                break
    return found


def _may_move(element: Element, arrangement: Arrangement, spec: Spec) -> bool:
    """A round badge on the photo may, if nothing in the brief ties it."""
    if element.content.role != "badge" or spec.relations or spec.regions or spec.avoid:
        return False
    at = next(at for at, part in enumerate(spec.parts) if part.id == element.id)
    is_free = spec.parts[at].is_free and all(part.covers != at for part in spec.parts)
    return is_free and element.id in arrangement.boxes and Box(*arrangement.frame).holds(element.box)


def _added(template: Template, arrangement: Arrangement, spec: Spec) -> list[Element]:
    """The empty boxes that the model added, where the brief asks for such."""
    ids = {part.id for part in spec.parts}
    return [
        Element(name, each.label, Box(*arrangement.boxes[name]))
        for name, each in template.elements.items()
        if spec.add_more and each.label and name in arrangement.boxes and name not in ids
    ]


def division_of(
    arrangement: Arrangement, size: Size, style: Style, spec: Spec, boxes: Sequence[Box]
) -> Division:
    frame, area = Box(*arrangement.frame), usable_area(size, style, spec.inside)
    room = Box(*pixels(Box.around([*(Box(*each.box) for each in arrangement.areas), *boxes] or [area])))
    stage = Box(*arrangement.stage) if arrangement.stage else unveiled(frame, arrangement.fade, size)
    return Division(_SET, None, (room,), frame, stage, area, arrangement.fade)


def _own_layout(designer: Designer, template: Template, view: View, brief: Brief) -> Design:
    """In the template's style and colours, and with the words on its side."""
    fit, arrangement = view.fit, template.arrangement(view.size)
    is_on_photo = bool(arrangement.stage) if arrangement else fit.mode in ("crop", "extend")
    if not (fit.photo or is_on_photo):
        if arrangement and is_mirrored(template, brief):
            arrangement = arrangement.mirrored(view.size.width)
        side = fit.side or (_side(Box(*arrangement.frame), view.size) if arrangement else None)
        fit = Fit(mode="fade" if arrangement and arrangement.fade else "panel", side=side)
    spec = spec_at(brief, view.size, designer.model.labels, ())
    names = other_ids(template, spec)
    treatments = {names.get(name, name): each for name, each in template.elements.items()}
    parts = treated(
        spec, treatments, ink_for(template, brief, is_on_photo), is_on_brand(template, brief)
    ).parts
    fills = {part.covers: part.content.color for part in parts}
    elements = tuple(
        each.model_copy(
            update={name: getattr(part.content, name) for name in _TREATED}
            | {"underlay_color": fills.get(at) or part.content.underlay_color}
        )
        for at, (each, part) in enumerate(zip(brief.elements, parts, strict=False))
    )
    fit = fit.model_copy(update={"color": ground_for(template, brief)})
    changes = {"style": brief.style or template.style, "fit": fit, "elements": elements}
    (design,) = designer.lay_out(view, brief.model_copy(update=changes), 1, candidates=_OWN_CANDIDATES)
    return replace(design, warnings=(OWN_LAYOUT, *design.warnings))


def _side(frame: Box, size: Size) -> Side:
    """Where there is most room beside the frame."""
    shares: dict[Side, float] = {
        "left": frame.left / size.width,
        "right": 1 - frame.right / size.width,
        "top": frame.top / size.height,
        "bottom": 1 - frame.bottom / size.height,
    }
    return max(shares, key=shares.__getitem__)
