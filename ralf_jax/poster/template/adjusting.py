"""Takes a layout that someone has edited into a template."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ralf_jax.errors import InputError
from ralf_jax.layout.element import TEXT, Box, Element
from ralf_jax.poster.brief import Brief, load_brief
from ralf_jax.poster.brief.resolve import resolve
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import BriefLike, Designer
from ralf_jax.poster.framing.sizes import Size, SizeLike
from ralf_jax.poster.grouping import Level
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.template import Arrangement, Template, Treatment, pixels
from ralf_jax.poster.template.pouring import is_mirrored, other_ids, pour, prepared
from ralf_jax.poster.template.tracing import Placed, trace
from ralf_jax.poster.template.words import by_ids
from ralf_jax.poster.view import View
from ralf_jax.render.alignment import own_underlays
from ralf_jax.render.blocks import blocks_of
from ralf_jax.typeset.roles import reads_leftwards

_TREATED = "color", "underlay_color", "weight", "case", "tracking"
_SQUARE = 0.2  # a badge whose sides differ by less than this share is round
_DRAGGED = 0.3  # ems that a text may move from the rest of its block, and still belong to it


def adjust(
    designer: Designer,
    template: Template | None,
    view: View,
    brief: BriefLike,
    layout: BriefLike,
    size: SizeLike | None = None,
) -> Template:
    """The template with one size arranged as `layout` is, which shows this photo and brief.

    `layout` is the `to_dict()` of a design, edited or not. Its colours and style hold for every size.
    """
    given, layout = load_brief(brief), load_brief(layout, name="layout")
    sized, own = prepared(designer, view, given, size or layout.fit.canvas)
    edited = _drawn(designer, view, layout, sized.size if sized.is_sized else None)
    before = (
        pour(designer, template, view, given, size or layout.fit.canvas)
        if template and template.arrangement(sized.size)
        else None
    )
    if not template:
        direction = "rtl" if reads_leftwards(own.contents) else "ltr"
        template = Template.model_construct(
            style=edited.style, direction=direction, ground=edited.placement.color or "#ffffff"
        )
    spec = resolve(own, *sized.size[:2], designer.model.labels)
    plan = Plan(spec.within(sized.size.safe_box), edited.style, sized.size, Level.GROUPED)
    names = other_ids(template, spec)
    kept = template.arrangement(sized.size)
    if kept:
        kept = by_ids(kept.mirrored(sized.size.width) if is_mirrored(template, own) else kept, names)
    arrangement = _arranged(plan, edited, before, kept)
    gone = [each for each in own.elements if all(each.id != other.id for other in edited.elements)]
    if needed := [each.id for each in gone if not each.optional]:
        raise InputError(f'layout: lacks {needed[0]!r}; to leave it out, mark it "optional" in the brief')
    was_shown = {each.id for each in (before.elements if before else gone)}
    omit = [n for n in (kept.omit if kept else ()) if all(n != each.id for each in edited.elements)]
    omit += [str(each.id) for each in gone if each.id in was_shown]
    back = {name: original for original, name in names.items()}
    arrangement = by_ids(arrangement.model_copy(update={"omit": tuple(dict.fromkeys(omit))}), back)
    treatments, ids = dict(template.elements), {part.id for part in spec.parts}
    for element in edited.elements:
        name = back.get(element.id, element.id)
        old = next((each for each in before.elements if each.id == element.id), None) if before else None
        if element.id not in ids and (element.content.text or element.content.image):
            raise InputError(f"layout: {element.id!r} is not in the brief; add it there first")
        fields = {n: getattr(element.content, n) for n in _TREATED}
        changes = {
            n: v
            for n, v in fields.items()
            if not old or name not in treatments or v != getattr(old.content, n)
        }
        label = None if element.id in ids else element.label
        treatments[name] = treatments.get(name, Treatment(role=element.content.role, label=label)).model_copy(
            update=changes
        )
    look = {
        "style": edited.style,
        "palette": edited.view.colors,
        "ground": edited.placement.color or template.ground,
    }
    rtl = is_mirrored(template, own) != (template.direction == "rtl")
    return template.model_copy(update={**look, "elements": treatments}).with_size(
        sized.size, arrangement, rtl
    )


def _drawn(designer: Designer, view: View, layout: Brief, size: Size | None) -> Design:
    if loose := [each.id for each in layout.elements if not each.box]:
        raise InputError(f"layout: {loose[0]!r} has no box")
    sized, layout = prepared(designer, view, layout.model_copy(update={"add_more": False}), size)
    return designer.lay_out(sized, layout, n=1)[0]


def _arranged(plan: Plan, edited: Design, before: Design | None, kept: Arrangement | None) -> Arrangement:
    """What was not edited stays as the template has it, even where this row shrank it or has it blank."""
    old = {each.id: each for each in before.elements} if before else {}
    frame, fade = edited.placement.window, edited.placement.fade
    if kept and before and frame == before.placement.window:
        frame = Box(*kept.frame)
    is_same = before and [_shape(each) for each in edited.elements] == [
        _shape(each) for each in before.elements
    ]
    if kept and is_same and frame == kept.frame:
        return kept
    blocks, fixed = _blocks(plan, edited.elements, old)
    headline = max((each.content.font_size or 0 for each in edited.elements), default=0)
    gap = plan.scales[0]._replace(headline=headline or plan.scales[0].headline).gap(plan.style)
    if not kept:
        return trace(blocks, fixed, frame, plan.area, plan.size, plan.style, gap, fade)
    for at, each in enumerate(fixed):  # a badge may have stood aside for this photo
        if frame == kept.frame and each.id in kept.boxes and each.id in old and old[each.id].box == each.box:
            fixed[at] = replace(each, box=Box(*kept.boxes[each.id]))
    # What this row has blank keeps its place, unless the edit has taken that.
    shown = {each.id for each in edited.elements}

    def is_free(box: tuple[int, ...]) -> bool:
        is_as_it_lay = frame.overlap(Box(*box)).area == Box(*kept.frame).overlap(Box(*box)).area
        return is_as_it_lay and all(each.box.gap(Box(*box)) >= 0 for each in edited.elements)

    fixed += [Element(n, TEXT, Box(*box)) for n, box in kept.boxes.items() if n not in shown and is_free(box)]
    blank = [area for area in kept.areas if shown.isdisjoint(area.ids) and is_free(area.box)]
    found = trace(
        blocks, fixed, frame, plan.area, plan.size, plan.style, gap, fade, [Box(*each.box) for each in blank]
    )
    changed = {
        name: size
        for name, size in found.font_sizes.items()
        if name not in old or name not in kept.font_sizes or old[name].content.font_size != size
    }
    return found.model_copy(update={"font_sizes": kept.font_sizes | changed, "areas": (*found.areas, *blank)})


def _shape(element: Element) -> tuple[object, ...]:
    return element.id, element.box, element.content.font_size, element.content.align


def _blocks(
    plan: Plan, elements: Sequence[Element], old: Mapping[str, Element]
) -> tuple[list[Placed], list[Element]]:
    """The blocks that flow, and the elements that do not. A text that was dragged off its block leaves it."""
    own, parts = own_underlays(elements), plan.spec.parts
    apart = {parts[at].id for group in plan.apart for at in plan.members[group]}
    logos = {
        parts[m[0]].id
        for g, m in zip(plan.groups, plan.members, strict=True)
        if g.kind == "logo" and len(m) == 1
    }
    free = {parts[at].id for members in plan.members for at in members} - logos
    free -= {
        each.id
        for each in elements
        if each.id in apart and abs(each.box.width - each.box.height) <= _SQUARE * each.box.width
    }
    blocks, flowing = [], set[int]()
    for members in blocks_of(elements, own):
        runs: list[list[int]] = []
        for at in (at for at in members if elements[at].id in free):
            if runs and _moved_alike(elements[runs[-1][-1]], elements[at], old):
                runs[-1].append(at)
            else:
                runs.append([at])
        for run in runs:
            outer = [*run, *(own[at] for at in run if at in own)]
            texts = [elements[at] for at in run]
            box = Box(*pixels(Box.around(elements[at].box for at in outer)))
            aligns = (each.content.align for each in texts if each.content.align)
            is_resized = any(_is_resized(each, old.get(each.id)) for each in texts)
            blocks.append(Placed(texts, box, next(aligns, "left"), box.width if is_resized else math.inf))
            flowing.update(outer)
    return blocks, [each for at, each in enumerate(elements) if at not in flowing]


def _is_resized(element: Element, old: Element | None) -> bool:
    """Its box was given another width for the same type, which is to say where its lines break."""
    is_same_type = old and old.content.font_size == element.content.font_size
    return bool(
        old
        and is_same_type
        and element.content.role == "headline"
        and abs(old.box.width - element.box.width) > 1
    )


def _moved_alike(one: Element, other: Element, old: Mapping[str, Element]) -> bool:
    if (
        one.id not in old
        or other.id not in old
        or any(each.box[2:] != old[each.id].box[2:] for each in (one, other))
    ):
        return True
    moves = [
        (each.box.left - old[each.id].box.left, each.box.top - old[each.id].box.top) for each in (one, other)
    ]
    return math.dist(*moves) <= _DRAGGED * (other.content.font_size or other.box.height)
