// Turns drags on the picture into new boxes, corrections and changes of view.

import { byId, clamp, drag, wheelPixels } from "./dom.js";
import { editKeyframes, selectTouched } from "./edits.js";
import { dragCalibration } from "./measure.js";
import { seek } from "./player.js";
import { pendingRejection, source, state, update } from "./state.js";
import { asKeyframe, seen } from "./tracks.js";
import { pan, sourcePoint, stagePoint, view, zoom } from "./view.js";

/** A press that moves no more screen pixels than this is a click. */
const CLICK_SLACK = 6;
/** Screen pixels. A thinner box is a slip. */
const LEAST_SIDE = 4;

const stage = byId("stage");

const spanning = (x1, y1, x2, y2) => [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];

function drawn(from, to) {
  const inPicture = ([x, y]) => [clamp(x, 0, source.width), clamp(y, 0, source.height)];
  return spanning(...inPicture(from), ...inPicture(to));
}

/** A step on the screen, after a turn anticlockwise by some degrees. */
function turned([dx, dy], degrees) {
  const [cos, sin] = [Math.cos, Math.sin].map((part) => part((degrees * Math.PI) / 180));
  return [dx * cos + dy * sin, dy * cos - dx * sin];
}

/** The box with the named edges ("n", "e", "s", "w") moved. It may be turned about its centre. */
function dragged({ box: [x, y, w, h], angle }, edges, step) {
  const [dx, dy] = turned(step, -(angle ?? 0));
  const shift = (edge, by) => (edges.includes(edge) ? by : 0);
  const [left, top, width, height] = spanning(shift("w", dx), shift("n", dy), w + shift("e", dx), h + shift("s", dy));
  const [across, down] = turned([left + (width - w) / 2, top + (height - h) / 2], angle ?? 0);
  return [x + across + (w - width) / 2, y + down + (h - height) / 2, width, height];
}

async function commit(draft, nudge = false) {
  const { id, frame } = draft;
  const rejection = pendingRejection();
  const instead = rejection?.id === id && rejection.first <= frame && frame <= rejection.last;
  const { boxes = [], removed } = instead ? rejection.undoing : {};
  const selected = state.selected;
  update({ draft, armed: null });
  const touched = await editKeyframes(id, frame, { boxes: [...boxes, [frame, asKeyframe(draft)]], removed, nudge });
  if (id === null && state.selected === selected) selectTouched(touched);
  if (state.draft === draft) update({ draft: null });
}

/** The selected target on the screen, counting a move that the server has yet to confirm. */
function selectedSighting() {
  const { draft, shown, selected } = state;
  return draft?.id === selected && draft.frame === shown.frame ? draft : seen();
}

export function nudge(dx, dy) {
  const before = selectedSighting();
  commit({ id: state.selected, frame: state.shown.frame, angle: before.angle, box: dragged(before, "nesw", [dx, dy]) }, true);
}

function dragBox(press, { id, angle }, shape, onClick = () => {}) {
  const { frame } = state.shown;
  const from = sourcePoint(press);
  let draft = null;
  const move = (event) => {
    if (!draft && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) <= CLICK_SLACK) return;
    draft = { id, frame, angle, box: shape(from, sourcePoint(event)) };
    update({ draft });
  };
  drag(stage, press, move, (completed) => {
    if (!draft) return completed && onClick();
    const least = shape === drawn ? LEAST_SIDE : 1;
    if (completed && Math.min(draft.box[2], draft.box[3]) * view.scale >= least) commit(draft);
    else update({ draft: null });
  });
}

function dragView(press) {
  let last = press;
  const move = (event) => {
    pan(event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  };
  stage.classList.add("panning");
  drag(stage, press, move, () => stage.classList.remove("panning"));
}

stage.addEventListener("pointerdown", (press) => {
  if (!state.shown || !press.isPrimary) return;
  if (press.button !== 0 || press.shiftKey) return dragView(press);
  // The box belongs to the frame that the person sees, whatever is playing or loading.
  seek(state.shown.frame);
  if (state.armed === "scale" || state.armed === "origin") return dragCalibration(press);
  if (state.armed) return dragBox(press, { id: state.armed === "redraw" ? state.selected : null }, drawn);
  const outline = press.target.closest(".box");
  const id = outline ? Number(outline.dataset.id) : null;
  const { edges } = press.target.dataset;
  if (!edges) return dragBox(press, { id: null }, drawn, () => update({ selected: id }));
  update({ selected: id });
  const before = selectedSighting();
  const shape = (from, to) => dragged(before, edges, [to[0] - from[0], to[1] - from[1]]);
  if (before?.box) dragBox(press, { id, angle: before.angle }, shape);
});

stage.addEventListener("contextmenu", (event) => event.preventDefault());

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch arrives as small turns of the wheel with Ctrl held.
    const turn = clamp(wheelPixels(event) * (event.ctrlKey ? 5 : 1), -150, 150);
    zoom(Math.exp(-turn / 450), stagePoint(event));
  },
  { passive: false },
);
