// Paints the frame and the boxes on it.

import { blankCanvas, byId, element } from "./dom.js";
import { onChange, selectedTarget, source, state } from "./state.js";
import { Status, sighting } from "./tracks.js";
import { keepInView, toStage, view } from "./view.js";

/** From this scale up, pixels are shown as squares, so that an edge can be put on one. */
const CRISP_SCALE = 6;
const LABEL_HEIGHT = 26;

const outlines = new Map();
let painted = [];

function paintPicture() {
  const canvas = byId("picture");
  const wanted = [state.shown, view.scale, view.left, view.top, canvas.clientWidth, canvas.clientHeight];
  if (wanted.every((value, index) => value === painted[index])) return;
  painted = wanted;
  const { context } = blankCanvas(canvas);
  context.imageSmoothingEnabled = view.scale < CRISP_SCALE;
  context.drawImage(state.shown.bitmap, ...toStage([0, 0, source.width, source.height]));
  canvas.dataset.frame = state.shown.frame;
}

function position(node, box) {
  const [left, top, width, height] = toStage(box).map((pixels) => `${pixels}px`);
  Object.assign(node.style, { left, top, width, height });
}

function newOutline(name) {
  const handles = ["n", "e", "s", "w", "nw", "ne", "se", "sw"].map((edges) => {
    const handle = element("div", { className: edges.length === 2 ? "handle corner" : "handle" });
    handle.dataset.edges = edges;
    return handle;
  });
  const outline = element("div", { className: "box" }, element("span"), ...handles);
  outline.dataset.name = name;
  byId("boxes").append(outline);
  outlines.set(name, outline);
  return outline;
}

function paintBoxes() {
  const { draft, shown } = state;
  const drafted = draft?.frame === shown.frame ? draft : null;
  const present = state.targets
    .map((target) => ({ target, ...(drafted?.name === target.name ? drafted : sighting(target, shown.frame)) }))
    .filter(({ box }) => box)
    // Smaller boxes lie on top, or a large one would make them unreachable.
    .sort((a, b) => b.box[2] * b.box[3] - a.box[2] * a.box[3]);
  const stale = new Set(outlines.keys());
  present.forEach(({ target: { name, colour }, box, status }, order) => {
    const outline = outlines.get(name) ?? newOutline(name);
    stale.delete(name);
    position(outline, box);
    const occupant = byId("boxes").children[order];
    if (occupant !== outline) occupant.before(outline);
    outline.style.setProperty("--colour", colour);
    outline.classList.toggle("selected", name === state.selected);
    outline.classList.toggle("lost", status === Status.LOST);
    outline.classList.toggle("at-top", toStage(box)[1] < LABEL_HEIGHT);
    outline.firstChild.textContent = status === Status.LOST ? `${name} · lost` : name;
  });
  for (const name of stale) {
    outlines.get(name).remove();
    outlines.delete(name);
  }
  byId("sketch").hidden = drafted?.name !== null;
  if (drafted?.name === null) position(byId("sketch"), drafted.box);
}

function hint() {
  if (state.draft) return "";
  if (state.armed === "redraw") return `Drag a box around ${state.selected} in this frame`;
  if (state.armed === "new") return "Drag a box around the new target";
  return state.targets.length || state.revision < 0 ? "" : "Drag a box around the object that you want to follow";
}

onChange(() => {
  if (!state.shown) return;
  const target = selectedTarget();
  const box = target && state.shown.frame !== painted[0]?.frame && sighting(target, state.shown.frame).box;
  if (box) keepInView(box);
  paintPicture();
  paintBoxes();
  Object.assign(byId("hint"), { textContent: hint(), hidden: !hint() });
  byId("stage").classList.toggle("armed", state.armed !== null);
  byId("zoom-level").value = `${Math.round(view.scale * 100)}%`;
});
