// What the server draws: the open poster, the gallery, the saliency map, and downloads.

import { ask } from "./api.js";
import { openLayout, withWords } from "./briefs.js";
import { $, fill, make, place } from "./dom.js";
import { inWords } from "./form.js";
import { uploadsOf } from "./work.js";

const drawing = (work, layout, format, longest) => ({
  photo: work.photo.id,
  size: work.size || null,
  layout: withWords(layout, work),
  format,
  longest,
});

/** While an image's last request is under way, only the newest of further ones is kept. */
async function load(image, request, work) {
  image.wanted = JSON.stringify(request);
  await image.pending?.catch(() => {});
  if (image.wanted !== JSON.stringify(request) || image.shown === image.wanted) return;
  image.pending = ask("render", request, uploadsOf(work)).then(async (response) => {
    const old = image.src;
    image.src = URL.createObjectURL(await response.blob());
    image.shown = JSON.stringify(request);
    URL.revokeObjectURL(old);
    await image.decode();
  });
  await image.pending.catch((error) => {
    if (image.wanted === JSON.stringify(request)) throw Object.assign(error, { brief: request.layout });
  });
}

/** The layout is checked as it is now, since it may have been edited. Its picture reports any refusal. */
async function warn(request, work) {
  const [list, key] = [$("warnings"), JSON.stringify(request)];
  list.wanted = key;
  await $("poster").pending?.catch(() => {});
  if (list.wanted !== key || list.dataset.key === JSON.stringify(key)) return;
  const { warnings } = await ask("render", request, uploadsOf(work)).then((response) => response.json(), () => ({ warnings: [] }));
  if (list.wanted === key) fill(list, key, () => warnings.map((warning) => make("li", {}, inWords(warning, work))));
}

/** Settles when every picture is there. */
export function show(work, open) {
  const { width, height, layouts, retrieved } = work.result;
  const layout = openLayout(work);
  const tile = (layout ? 6 : 11) * Math.min(3, (width / height) ** 0.75);
  document.body.style.setProperty("--aspect", width / height);
  $("gallery").style.setProperty("--tile", `${tile}rem`);
  fill($("gallery"), layouts.length, () =>
    layouts.map((_, at) => make("button", { onclick: () => open(at) }, make("img", { alt: `Poster ${at + 1}` }))),
  );
  $("retrieved").hidden = !$("show-retrieved").checked;
  fill($("retrieved"), retrieved, () => retrieved.map(wireframe));
  $("saliency").hidden = !$("show-saliency").checked;

  const loads = layout ? [load($("poster"), drawing(work, layout, "jpg", 1400), work), warn(drawing(work, layout, "json"), work)] : [];
  if (layout && $("show-saliency").checked) {
    loads.push(load($("saliency"), drawing(work, { fit: layout.fit, elements: [] }, "saliency", 700), work));
  }
  layouts.forEach((each, at) => {
    const button = $("gallery").children[at];
    const tileLoad = load(button.firstChild, drawing(work, each, "jpg", 720), work);
    button.ariaCurrent = String(at === work.open);
    // Beside an open poster, only its own faults are the user's concern.
    loads.push(layout ? tileLoad.catch(() => {}) : tileLoad);
  });
  return Promise.allSettled(loads).then(() => Promise.all(loads));
}

function wireframe({ id, labels, boxes }) {
  const marks = boxes.map((box, at) => {
    const mark = place(make("span", { title: labels[at] }), box);
    mark.dataset.label = labels[at];
    return mark;
  });
  return make("figure", {}, make("div", {}, ...marks), make("figcaption", { title: id }, id));
}

export async function download(work, format) {
  const request = drawing(work, openLayout(work), format);
  const { photo, size, layout } = request;
  const job = format === "zip" ? ["bundle", { photo, size, brief: layout, library: "default", n: 1 }] : ["render", request];
  const href = URL.createObjectURL(await (await ask(...job, uploadsOf(work))).blob());
  make("a", { href, download: `${work.photo.name.replace(/\.[^.]*$/, "")}-poster.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
