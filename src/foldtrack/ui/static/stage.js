// Paints the frame and the boxes on it.

import { blankCanvas, byId, element } from "./dom.js";
import { frameRange } from "./spells.js";
import { onChange, pendingRejection, selectedTarget, source, state } from "./state.js";
import { Status, sighting } from "./tracks.js";
import { isInView, reveal, toStage, view } from "./view.js";

/** From this scale up, pixels are shown as squares, so that an edge can be put on one. */
const CRISP_SCALE = 6;
const LABEL_HEIGHT = 26;
const SMALL_BOX = 40;
const REMARKS = { [Status.LOST]: " · lost", [Status.HIDDEN]: " · hidden", [Status.UNPROVEN]: " · ?" };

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

/** Dragging it moves these edges of its box. */
function handle(tag, className, edges) {
  const made = element(tag, { className });
  made.dataset.edges = edges;
  return made;
}

function newOutline(id) {
  const handles = ["n", "e", "s", "w", "nw", "ne", "se", "sw"].map((edges) =>
    handle("div", edges.length === 2 ? "handle corner" : "handle", edges),
  );
  const outline = element("div", { className: "box" }, handle("span", "tag", "nesw"), handle("div", "grip", "nesw"), ...handles);
  outline.dataset.id = id;
  byId("boxes").append(outline);
  outlines.set(id, outline);
  return outline;
}

function paintBoxes() {
  const { draft, shown } = state;
  const drafted = draft?.frame === shown.frame ? draft : null;
  const present = state.targets
    .map((target) => ({ target, ...(drafted?.id === target.id ? drafted : sighting(target, shown.frame)) }))
    .filter(({ box }) => box)
    // Smaller boxes lie on top, or a large one would make them unreachable.
    .sort((a, b) => b.box[2] * b.box[3] - a.box[2] * a.box[3]);
  const stale = new Set(outlines.keys());
  present.forEach(({ target: { id, name, colour }, box, status, angle, visible = true, provisional = false }, order) => {
    const outline = outlines.get(id) ?? newOutline(id);
    stale.delete(id);
    position(outline, box);
    const occupant = byId("boxes").children[order];
    if (occupant !== outline) occupant.before(outline);
    outline.style.setProperty("--colour", colour);
    outline.classList.toggle("selected", id === state.selected);
    outline.style.rotate = angle ? `${-angle}deg` : "";
    outline.classList.toggle("unseen", !visible);
    outline.classList.toggle("provisional", provisional);
    outline.classList.toggle("small", Math.min(box[2], box[3]) * view.scale < SMALL_BOX);
    outline.classList.toggle("at-top", toStage(box)[1] < LABEL_HEIGHT);
    outline.firstChild.textContent = name + (REMARKS[status] ?? "");
  });
  for (const id of stale) {
    outlines.get(id).remove();
    outlines.delete(id);
  }
  byId("sketch").hidden = drafted?.id !== null;
  if (drafted?.id === null) position(byId("sketch"), drafted.box);
}

function hint() {
  if (state.draft) return "";
  const [target, rejection] = [selectedTarget(), pendingRejection()];
  if (state.armed === "redraw" && target) {
    if (rejection?.id !== target.id) return `Drag a box around ${target.name} in this frame`;
    return `${target.name} is now gone in ${frameRange(rejection)}. If it is in view, drag a box around it`;
  }
  if (state.armed === "scale") return "Drag along something whose length you know";
  if (state.armed === "origin") return "Click the point that is 0, 0";
  if (state.armed === "new") return "Drag a box around the new target";
  return state.targets.length || state.revision < 0 ? "" : "Drag a box around the object that you want to follow";
}

/** A zoomed view goes with the selected target, unless the person was looking elsewhere. */
function follow() {
  const target = selectedTarget();
  if (!target || !painted[0] || painted[0].frame === state.shown.frame) return;
  const [before, now] = [painted[0], state.shown].map(({ frame }) => sighting(target, frame).box);
  if (before && now && isInView(before)) reveal(now);
}

onChange(() => {
  if (!state.shown) return;
  follow();
  paintPicture();
  paintBoxes();
  Object.assign(byId("hint"), { textContent: hint(), hidden: !hint() });
  byId("stage").classList.toggle("armed", state.armed !== null);
  byId("zoom-level").value = `${Math.round(view.scale * 100)}%`;
});
