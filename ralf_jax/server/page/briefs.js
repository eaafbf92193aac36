// The work as briefs: to lay out, to tidy, and to draw.

export const underlayId = (id) => `${id}-underlay`;
export const openLayout = (work) => work.result?.layouts[work.open] ?? null;
export const find = (layout, id) => layout?.elements.find((element) => element.id === id);

/** What the form lists, as a brief's elements. */
export function listed(work) {
  const texts = work.texts
    .filter(({ text }) => text.trim())
    .map(({ id, text, button }) => ({ id, label: "text", text, underlay: button }));
  return work.logo ? [...texts, { id: "logo", label: "logo", image: work.logo.id }] : texts;
}

/** Pins stay, with their type. With `tidy`, the rest may only move a little. Both refer to the open poster's framing and style. */
export function briefOf(work, tidy = false) {
  const layout = openLayout(work) && withWords(openLayout(work), work);
  const wanted = listed(work);
  // With nothing listed, the model chooses the elements, and those can be pinned too.
  const chosen = (layout?.elements ?? []).filter(({ id }) => tidy || work.pinned.includes(id));
  const elements = (wanted.length ? wanted : chosen.map(({ id, label }) => ({ id, label }))).flatMap((element) => {
    const { box, role, group, font_size, align } = find(layout, element.id) ?? {};
    const isPinned = work.pinned.includes(element.id);
    if (!box || !(isPinned || tidy)) return [element];
    const underlay = find(layout, underlayId(element.id));
    // A text that became a button, or ceased to be one, takes a new role.
    const kept = Boolean(element.underlay) === Boolean(underlay) ? { ...element, role, group, font_size, align } : element;
    if (!isPinned) return [{ ...kept, near: box }];
    return element.underlay && underlay ? [{ ...kept, box, underlay: false }, underlay] : [{ ...kept, box }];
  });
  const look = layout && (tidy || work.pinned.length || work.avoid.length) ? { fit: layout.fit, style: layout.style } : {};
  return { ...look, elements, relations: work.relations, avoid: work.avoid, add_more: !wanted.length && !tidy };
}

/** A layout with the words as they are in the form now. New words get a new size. */
export function withWords(layout, work) {
  const elements = layout.elements.map((element) => {
    const text = listed(work).find(({ id }) => id === element.id)?.text;
    return text && text !== element.text ? { ...element, text, font_size: undefined } : element;
  });
  return { ...layout, elements };
}
