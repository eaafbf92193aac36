// What the server draws: the open poster, the gallery, the saliency map, and downloads.

import { ask } from "./api.js";
import { openLayout, withWords } from "./briefs.js";
import { $, fill, make, place } from "./dom.js";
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

  const loads = layout ? [load($("poster"), drawing(work, layout, "jpg", 1400), work)] : [];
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
  let file = new Blob([JSON.stringify(layout, null, 1)], { type: "application/json" });
  if (format !== "json") {
    const job = format === "zip" ? ["bundle", { photo, size, brief: layout, library: "default", n: 1 }] : ["render", request];
    file = await (await ask(...job, uploadsOf(work))).blob();
  }
  const href = URL.createObjectURL(file);
  make("a", { href, download: `${work.photo.name.replace(/\.[^.]*$/, "")}-poster.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
