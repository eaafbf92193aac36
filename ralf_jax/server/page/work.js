// The user's work and its history, both kept over a reload.

const KEY = "ralf-work-1";
const STEPS = 40;
const NEW = {
  photo: null,
  logo: null,
  texts: [
    { id: "text1", text: "Summer sale", button: false },
    { id: "text2", text: "Up to 40% off this week", button: false },
    { id: "text3", text: "Shop now", button: true },
  ],
  size: "",
  library: "",
  relations: [],
  avoid: [],
  pinned: [],
  seed: 0,
  result: null, // the server's last answer
  open: null, // the index of the layout that is being edited
};

const history = JSON.parse(localStorage.getItem(KEY)) ?? [NEW];

export const current = () => history.at(-1);
export const canUndo = () => history.length > 1;
export const uploadsOf = (work) => [work.photo, work.logo].filter(Boolean);
export const uploadsInUse = () => history.flatMap(uploadsOf).map(({ id }) => id);

/** `edit` changes a copy. With `amend`, the change joins the last step, and is undone with it. */
export function change(edit, amend = false) {
  const work = structuredClone(current());
  edit(work);
  if (amend) history.pop();
  history.push(work);
  history.splice(0, history.length - STEPS);
  localStorage.setItem(KEY, JSON.stringify(history));
}

export function undo() {
  if (canUndo()) history.pop();
  localStorage.setItem(KEY, JSON.stringify(history));
}
