// Ties the form, the stage and the pictures to the work.

import { ask, keepOnly, upload } from "./api.js";
import { briefOf, listed, openLayout } from "./briefs.js";
import { $ } from "./dom.js";
import * as form from "./form.js";
import * as pictures from "./pictures.js";
import * as stage from "./stage.js";
import { canUndo, change, current, undo, uploadsInUse, uploadsOf } from "./work.js";

const POSTERS = 6;
const info = await (await fetch("api/info")).json();
let running = 0;
let latest = 0; // counts requests for layouts, so that a late answer to an older one is dropped

const actions = {
  reword(edit) {
    change(edit);
    form.clearErrors();
    show();
  },
  rebrief(edit, tidy = false) {
    change((work) => {
      edit(work);
      const ids = listed(work).map(({ id }) => id);
      work.relations = work.relations.filter(([a, kind, b]) => ids.includes(a) && (kind === "in" || ids.includes(b)));
      if (ids.length) work.pinned = work.pinned.filter((id) => ids.includes(id));
    });
    form.clearErrors();
    show();
    if (current().photo) busy("Laying out…", () => layOut(tidy));
  },
  recanvas(edit) {
    actions.rebrief((work) => {
      edit(work);
      Object.assign(work, { pinned: [], avoid: [], result: null, open: null });
    });
  },
  upload(file, name, field) {
    form.clearErrors();
    busy("Reading…", async () => {
      try {
        if (file.size > info.max_upload_bytes) throw new Error(`the limit is ${info.max_upload_bytes / 1e6} MB`);
        const uploaded = await upload(file, name, field === "photo" ? "photo" : "image");
        (field === "photo" ? actions.recanvas : actions.rebrief)((work) => (work[field] = uploaded));
      } catch (error) {
        throw Object.assign(error, { field, message: `${name}: ${error.message}` });
      }
    });
  },
};

async function busy(words, task) {
  running += 1;
  if (words) $("status").textContent = words;
  document.body.ariaBusy = "true";
  try {
    await task();
  } catch (error) {
    form.showError(error, current(), error.brief);
  } finally {
    running -= 1;
    if (!running) $("status").textContent = "";
    document.body.ariaBusy = String(running > 0);
  }
}

async function layOut(tidy) {
  const [work, turn] = [current(), (latest += 1)];
  const brief = briefOf(work, tidy);
  const job = { photo: work.photo.id, brief, size: work.size || null, library: work.library, seed: work.seed };
  const response = await ask("generate", { ...job, n: tidy ? 1 : POSTERS }, uploadsOf(work)).catch((error) => {
    if (turn === latest) throw Object.assign(error, { brief });
  });
  const result = await response?.json();
  if (turn !== latest) return;
  change((next) => {
    if (tidy) next.result.layouts[work.open] = result.layouts[0];
    else Object.assign(next, { result, open: next.open === null ? null : 0 });
  }, true);
  show();
}

function open(index) {
  actions.reword((work) => (work.open = index));
  $("editor").scrollIntoView({ block: "nearest" });
}

function show() {
  const work = current();
  const isOpen = Boolean(openLayout(work));
  form.show(work, info, actions);
  $("undo").disabled = !canUndo();
  $("empty").hidden = Boolean(work.photo);
  $("tools").hidden = !work.photo;
  $("editor").hidden = $("warnings").hidden = !isOpen;
  $("gallery").hidden = $("retrieved").hidden = !work.result;
  for (const id of ["tidy", "keep-clear", "show-saliency"]) $(id).disabled = !isOpen;
  if (isOpen) stage.show(work);
  if (work.result) busy("", () => pictures.show(work, open));
}

$("again").onclick = () => actions.rebrief((work) => (work.seed += 1));
$("tidy").onclick = () => actions.rebrief(() => {}, true);
$("show-saliency").onchange = $("show-retrieved").onchange = show;
$("downloads").onclick = ({ target }) => target.value && busy("Drawing…", () => pictures.download(current(), target.value));
$("undo").onclick = () => {
  latest += 1;
  undo();
  form.clearErrors();
  show();
};
document.onkeydown = (event) => {
  const isTyping = event.target.matches("textarea, #custom");
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !isTyping) {
    event.preventDefault();
    $("undo").click();
  }
};

if (!info.libraries.includes(current().library)) change((work) => (work.library = info.libraries[0]), true);
form.connect(info, actions);
stage.connect(actions);
await keepOnly(uploadsInUse());
show();
if (current().photo && !current().result) busy("Laying out…", () => layOut(false));
document.body.ariaBusy ??= "false";
