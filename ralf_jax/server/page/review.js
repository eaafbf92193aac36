// One reviewer's way through the pairs. The name lasts only as long as the tab, so the next person starts clean.

import { $, make } from "./dom.js";

const CRITERIA = ["correct", "plausible"];
let reviewer, items, at, busy;

async function call(path, ballot) {
  const sent = ballot && { method: "POST", body: JSON.stringify(ballot), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, sent).catch(() => {
    throw new Error("The server does not answer, so nothing was saved. Is ralf pairs review still running?");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? `The server failed (${response.status}).`);
  return ballot ? null : response.json();
}

/** One action at a time, or a double click could give one pair's vote to the next. */
const guarded = (action) => async (event) => {
  event?.preventDefault();
  if (busy) return;
  busy = true;
  $("error").textContent = "";
  await action().catch((error) => ($("error").textContent = error.message));
  busy = false;
};

const picture = (index, part) => `api/items/${items[index].id}/${part}.png`;
const whole = () => ($("outlines").checked ? "outlined" : "design");

function row({ id, type, zIndex, parentId, placement, bounds, opacity, text, role }) {
  const cells = [id, type, zIndex, parentId, `${placement.tx}, ${placement.ty}`, `${bounds.width} × ${bounds.height}`];
  cells.push(`${placement.rotation}°`, opacity, text);
  return make("tr", { className: role ?? "" }, ...cells.map((cell) => make("td", {}, String(cell ?? ""))));
}

async function show(index) {
  // Everything is fetched first, so an answer never stands beside another pair's pictures.
  const sources = { design: whole(), query: "query", partner: "partner" };
  const item = await call(`items/${items[index].id}`);
  const images = Object.entries(sources).map(([id, part]) => make("img", { id, alt: $(id).alt, src: picture(index, part) }));
  await Promise.all(images.map((image) => image.decode()));
  at = index;
  for (const image of images) $(image.id).replaceWith(image);
  for (const [role, title] of [["query", "Given"], ["partner", "Partner"]]) {
    $(`${role}-name`).textContent = `${title}: ${item.layers.find((layer) => layer.role === role).id}`;
  }
  $("question").textContent = item.question;
  $("answer").textContent = item.answer;
  $("origin").textContent = `${item.design} · ${item.type} · labelled by ${item.labelled_by}`;
  $("layers").replaceChildren(...item.layers.map(row));
  $("ballot").reset();
  for (const name of items[at].vote ? CRITERIA : []) $("ballot").elements[name].value = items[at].vote[name];
  $("back").disabled = at === 0;
  $("next").disabled = at === items.length - 1;
  const left = items.filter(({ vote }) => !vote).length;
  $("status").textContent = `${reviewer}: pair ${at + 1} of ${items.length}; ${left ? `${left} left to vote on` : "all done"}`;
  $("door").hidden = true;
  $("item").hidden = $("leave").hidden = false;
}

/** The next with no vote from `start` on, going round; or `otherwise`. */
function unvoted(start, otherwise) {
  const order = items.map((_, step) => (start + step) % items.length);
  return order.find((index) => !items[index].vote) ?? otherwise;
}

async function enter(name) {
  items = await call(`items?${new URLSearchParams({ reviewer: name })}`);
  sessionStorage.reviewer = reviewer = name.trim();
  await show(unvoted(0, 0));
}

$("door").onsubmit = guarded(() => enter($("reviewer").value));
$("ballot").onsubmit = guarded(async () => {
  const vote = Object.fromEntries(CRITERIA.map((name) => [name, $("ballot").elements[name].value === "true"]));
  await call(`items/${items[at].id}/vote`, { reviewer, ...vote });
  items[at].vote = vote;
  await show(unvoted(at, at));
  $("ballot").elements.correct[0].focus();
});
$("back").onclick = guarded(() => show(at - 1));
$("next").onclick = guarded(() => show(at + 1));
$("outlines").onchange = () => ($("design").src = picture(at, whole()));
$("leave").onclick = () => {
  sessionStorage.removeItem("reviewer");
  location.reload();
};
if (sessionStorage.reviewer) guarded(() => enter(sessionStorage.reviewer))();
