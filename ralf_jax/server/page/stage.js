// The boxes over the open poster: choosing, moving, resizing and pinning them, and areas to keep clear.

import { find, openLayout, underlayId, withWords } from "./briefs.js";
import { $, fill, make, place, shorten } from "./dom.js";
import { current } from "./work.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST = 4; // pixels a side
let chosen = null; // an element's id, or the index of an area
let actions;

const isArea = (key) => typeof key === "number";
const sizeOf = (work) => [work.result.width, work.result.height];
const boxOf = (work, key) => (isArea(key) ? work.avoid[key] : find(openLayout(work), key)?.box);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

export function connect(given) {
  actions = given;
  $("pin").onchange = () => togglePin(chosen);
  $("remove-area").onclick = () => removeArea(chosen);
  $("numbers").onchange = () => {
    const box = [...$("numbers").querySelectorAll("input")].map((input) => input.valueAsNumber);
    if (box.every(Number.isFinite)) move(chosen, box);
  };
  $("keep-clear").onclick = (event) => {
    const [width, height] = sizeOf(current());
    // A keyboard cannot draw, so it gets an area to move and resize.
    if (event.detail === 0) addArea([width / 3, height / 3, width / 3, height / 3].map(Math.round));
    else setDrawing($("keep-clear").ariaPressed !== "true");
  };
  $("boxes").onpointerdown = (event) => {
    if ($("keep-clear").ariaPressed !== "true") return;
    const start = pointer(event);
    const node = $("boxes").appendChild(make("div", { className: "box area" }));
    const spanned = (offset) => [...start.map((at, axis) => at + Math.min(0, offset[axis])), ...offset.map(Math.abs)];
    drag(event, $("boxes"), node, spanned, (box) => {
      node.remove();
      setDrawing(false);
      if (box) addArea(box);
    });
  };
}

export function show(work) {
  const { elements } = withWords(openLayout(work), work);
  // A text's own underlay goes where the text goes.
  const shown = elements.filter(({ id }) => !elements.some((other) => underlayId(other.id) === id));
  const names = new Map([
    ...work.avoid.map((_, index) => [index, `Area ${index + 1} to keep clear`]),
    ...shown.map(({ id, text }) => [id, text ? shorten(text) : id]),
  ]);
  fill($("boxes"), [...names.keys()], () => [...names.keys()].map(handle));
  [...names].forEach(([key, name], at) => {
    const node = place($("boxes").children[at], boxOf(work, key), sizeOf(work));
    const isPinned = work.pinned.includes(key);
    node.classList.toggle("chosen", key === chosen);
    node.classList.toggle("pinned", isPinned);
    node.ariaLabel = isPinned ? `${name}, pinned` : name;
  });

  $("inspector").hidden = !names.has(chosen);
  if (!names.has(chosen)) return;
  $("selected").textContent = names.get(chosen);
  $("numbers").querySelectorAll("input").forEach((input, at) => (input.value = boxOf(work, chosen)[at]));
  $("pin").checked = work.pinned.includes(chosen);
  $("pin-field").hidden = isArea(chosen);
  $("remove-area").hidden = !isArea(chosen);
}

function handle(key) {
  const node = make("button", { className: isArea(key) ? "box area" : "box" }, make("span", {}));
  const shifted = (offset, resizes) =>
    boxOf(current(), key).map((side, at) => (at >= 2 === resizes ? side + offset[at % 2] : side));
  node.dataset.id = key;
  node.onfocus = () => {
    chosen = key;
    show(current());
  };
  node.onpointerdown = (event) => {
    const resizes = event.target !== node;
    node.focus();
    drag(event, node, node, (offset) => shifted(offset, resizes), (box) => box && move(key, box));
  };
  node.onkeydown = (event) => {
    const step = event.altKey ? 1 : Math.ceil(Math.max(...sizeOf(current())) / 200);
    if (event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) move(key, shifted(ARROWS[event.key].map((way) => way * step), event.shiftKey));
    else if (event.key.toLowerCase() === "p" && !isArea(key)) togglePin(key);
    else if (["Delete", "Backspace"].includes(event.key) && isArea(key)) removeArea(key);
    else return;
    event.preventDefault();
  };
  return node;
}

/** In whole pixels of the canvas. */
function pointer({ clientX, clientY }) {
  const { left, top, width, height } = $("boxes").getBoundingClientRect();
  const size = sizeOf(current());
  return [(clientX - left) / width, (clientY - top) / height].map((at, axis) => Math.round(clamp(at, 0, 1) * size[axis]));
}

/** `node` follows `boxAt(offset)`. `done` gets the last box, or nothing after a mere click. */
function drag(first, owner, node, boxAt, done) {
  const start = pointer(first);
  const listening = new AbortController();
  const on = (type, listener) => owner.addEventListener(type, listener, { signal: listening.signal });
  let box = null;
  owner.setPointerCapture(first.pointerId);
  on("pointermove", (event) => {
    if (!box && Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < 3) return;
    box = onCanvas(boxAt(pointer(event).map((at, axis) => at - start[axis])));
    place(node, box, sizeOf(current()));
  });
  on("lostpointercapture", () => {
    listening.abort();
    done(box);
  });
}

function onCanvas(box) {
  const size = sizeOf(current());
  const sides = size.map((most, axis) => clamp(box[2 + axis], LEAST, most));
  const corner = size.map((most, axis) => clamp(box[axis], 0, most - sides[axis]));
  return [...corner, ...sides].map((side) => Math.floor(1000 * side + 1e-6) / 1000);
}

function move(key, wanted) {
  actions.reword((work) => {
    const [old, box] = [boxOf(work, key), onCanvas(wanted)];
    const underlay = find(openLayout(work), underlayId(key));
    if (underlay) underlay.box = onCanvas(underlay.box.map((side, at) => side + box[at] - old[at]));
    // The server chooses again whatever a layout leaves open.
    const element = find(openLayout(work), key);
    if (element?.text) delete element.color;
    if (element && [2, 3].some((at) => Math.abs(box[at] - old[at]) > 0.01)) delete element.font_size;
    old.splice(0, 4, ...box);
  });
}

function togglePin(key) {
  actions.reword((work) => {
    work.pinned = work.pinned.includes(key) ? work.pinned.filter((id) => id !== key) : [...work.pinned, key];
  });
}

function setDrawing(on) {
  $("keep-clear").ariaPressed = String(on);
  $("stage").classList.toggle("drawing", on);
}

function addArea(box) {
  const index = current().avoid.length;
  actions.reword((work) => work.avoid.push(box));
  $("boxes").children[index].focus();
}

function removeArea(index) {
  chosen = null;
  actions.reword((work) => work.avoid.splice(index, 1));
}
