// The brief's form, and errors beside its fields.

import { listed } from "./briefs.js";
import { $, fill, make, shorten } from "./dom.js";

const CUSTOM = "custom";
const RELATIONS = {
  above: "above", below: "below", left_of: "left of", right_of: "right of",
  larger: "larger than", smaller: "smaller than", equal: "as large as",
  top: "at the top", middle: "in the middle", bottom: "at the bottom",
};
const isRegion = (kind) => ["top", "middle", "bottom"].includes(kind);
const nameOf = (work, id) => shorten(work.texts.find((each) => each.id === id)?.text ?? id);

/** The server knows the texts by their ids, and the user by their words. */
export const inWords = (message, work) => message.replace(/'(text\d+)'/g, (_, id) => `“${nameOf(work, id)}”`);

/** `actions.reword` keeps the layouts, and `actions.rebrief` makes new ones. */
export function connect(info, actions) {
  const sizes = Object.entries(info.sizes).map(([name, size]) => new Option(`${name}, ${size}`, name));
  $("size").append(new Option("The photo's own", ""), ...sizes, new Option("Another…", CUSTOM));
  $("library").append(...info.libraries.map((name) => new Option(name)));
  $("relation").append(...Object.entries(RELATIONS).map(([kind, words]) => new Option(words, kind)));
  $("logo-field").hidden = !info.labels.includes("logo");
  for (const name of info.examples) {
    const onclick = async () => actions.upload(await (await fetch(`examples/${name}`)).blob(), name, "photo");
    const picture = make("img", { src: `examples/${name}`, alt: `Example: ${name.split(".")[0]}` });
    $("examples").append(make("button", { onclick }, picture));
  }

  const take = (file, field) => file && actions.upload(file, file.name, field);
  for (const field of ["photo", "logo"]) {
    $(field).onchange = () => {
      take($(field).files[0], field);
      $(field).value = "";
    };
  }
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take(event.dataTransfer.files[0], $("logo-field").contains(event.target) ? "logo" : "photo");
  };

  $("remove-logo").onclick = () => actions.rebrief((work) => (work.logo = null));
  $("add-text").onclick = () => {
    actions.reword((work) => {
      const last = Math.max(0, ...work.texts.map(({ id }) => Number(id.slice("text".length))));
      work.texts.push({ id: `text${last + 1}`, text: "", button: false });
    });
    $("texts").lastChild.querySelector("textarea").focus();
  };
  $("size").onchange = () => {
    $("custom-field").hidden = $("size").value !== CUSTOM;
    if ($("size").value !== CUSTOM) actions.recanvas((work) => (work.size = $("size").value));
  };
  $("custom").onchange = () => actions.recanvas((work) => (work.size = $("custom").value.trim()));
  $("library").onchange = () => actions.rebrief((work) => (work.library = $("library").value));
  $("relation").onchange = () => ($("other").hidden = isRegion($("relation").value));
  $("add-relation").onclick = () => {
    const [subject, kind, other] = ["subject", "relation", "other"].map((id) => $(id).value);
    actions.rebrief((work) => work.relations.push(isRegion(kind) ? [subject, "in", kind] : [subject, kind, other]));
  };
}

export function show(work, info, actions) {
  $("photo-name").textContent = work.photo?.name ?? "Choose or drop a photo";
  $("logo-name").textContent = work.logo?.name ?? "Choose or drop a logo";
  $("remove-logo").hidden = !work.logo;
  $("library").value = work.library;
  if ($("size").dataset.shown !== work.size) {
    const isCustom = Boolean(work.size) && !(work.size in info.sizes);
    $("size").dataset.shown = work.size;
    $("size").value = isCustom ? CUSTOM : work.size;
    $("custom").value = isCustom ? work.size : "";
    $("custom-field").hidden = !isCustom;
  }

  fill($("texts"), work.texts.map(({ id }) => id), () => work.texts.map(({ id }, at) => textRow(id, at, actions)));
  for (const { id, text, button } of work.texts) {
    // Words that are still being typed are not in the work yet.
    if ($(id).dataset.shown !== text) $(id).value = $(id).dataset.shown = text;
    $(`${id}-button`).checked = button;
  }

  const names = listed(work).map(({ id }) => [nameOf(work, id), id]);
  ["subject", "other"].forEach((id, chosen) =>
    fill($(id), names, () => names.map(([name, value], at) => new Option(name, value, false, at === chosen))),
  );
  $("add-relation").disabled = !names.length;
  fill($("relations"), [work.relations, names], () =>
    work.relations.map(([subject, kind, other], at) => {
      const rest = kind === "in" ? RELATIONS[other] : `${RELATIONS[kind]} “${nameOf(work, other)}”`;
      const words = `“${nameOf(work, subject)}” ${rest}`;
      const onclick = () => actions.rebrief((next) => next.relations.splice(at, 1));
      const remove = make("button", { onclick, ariaLabel: `Remove: ${words}` }, "×");
      return make("li", { className: "row" }, make("span", {}, words), remove);
    }),
  );
}

function textRow(id, at, actions) {
  const row = $("text-row").content.firstElementChild.cloneNode(true);
  const [words, button, remove, error] = row.querySelectorAll("textarea, input, button, p");
  Object.assign(words, { id, ariaLabel: `Text ${at + 1}` }).setAttribute("aria-describedby", `${id}-error`);
  Object.assign(button, { id: `${id}-button`, ariaLabel: `Text ${at + 1} is a button` });
  Object.assign(remove, { ariaLabel: `Remove text ${at + 1}` });
  error.id = `${id}-error`;
  words.onchange = () => {
    const isSameSet = Boolean(words.value.trim()) === Boolean(words.dataset.shown.trim());
    (isSameSet ? actions.reword : actions.rebrief)((work) => (work.texts[at].text = words.value));
  };
  words.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    words.blur();
    words.focus();
  };
  button.onchange = () => actions.rebrief((work) => (work.texts[at].button = button.checked));
  remove.onclick = () => actions.rebrief((work) => work.texts.splice(at, 1));
  return row;
}

export function clearErrors() {
  for (const node of document.querySelectorAll(".error")) node.textContent = "";
  for (const node of document.querySelectorAll("[aria-invalid]")) node.removeAttribute("aria-invalid");
}

/** `brief` is the one that was refused, if any. */
export function showError(error, work, brief) {
  const field = error.field ?? "";
  const index = field.match(/^brief\.elements\[(\d+)/)?.[1];
  const element = (error.element ?? brief?.elements[index]?.id)?.replace(/-underlay$/, "");
  const blamesRelations = field.startsWith("brief.relations") || (/^contradictory/.test(error.message) && work.relations.length);
  const places = [element, blamesRelations && "relations", field === "brief.elements" && "texts", field, "poster"];
  const place = places.find((name) => name && $(`${name}-error`));
  $(`${place}-error`).textContent = inWords(error.message, work);
  $(place)?.setAttribute("aria-invalid", "true");
}
