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

/** Pins stay. With `tidy`, the rest may only move a little. */
export function briefOf(work, tidy = false) {
  const layout = openLayout(work);
  const wanted = listed(work);
  // With nothing listed, the model chooses the elements, and those can be pinned too.
  const chosen = (layout?.elements ?? []).filter(({ id }) => tidy || work.pinned.includes(id));
  const elements = (wanted.length ? wanted : chosen.map(({ id, label }) => ({ id, label }))).flatMap((element) => {
    const box = find(layout, element.id)?.box;
    if (!box) return [element];
    if (!work.pinned.includes(element.id)) return [tidy ? { ...element, near: box } : element];
    const underlay = element.underlay && find(layout, underlayId(element.id));
    return underlay ? [{ ...element, box, underlay: false }, underlay] : [{ ...element, box }];
  });
  return { elements, relations: work.relations, avoid: work.avoid, add_more: !wanted.length && !tidy };
}

/** A layout with the words as they are in the form now. */
export function withWords(layout, work) {
  const elements = layout.elements.map((element) => {
    const text = listed(work).find(({ id }) => id === element.id)?.text;
    return text ? { ...element, text } : element;
  });
  return { ...layout, elements };
}
