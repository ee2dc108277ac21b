// Turns drags on the picture into new boxes, corrections and changes of view.

import { byId, clamp, drag, wheelPixels } from "./dom.js";
import { edit } from "./edits.js";
import { seek } from "./player.js";
import { selectedTarget, source, state, update } from "./state.js";
import { sighting } from "./tracks.js";
import { pan, sourcePoint, stagePoint, view, zoom } from "./view.js";

/** A press that moves fewer screen pixels than this is a click. */
const CLICK_SLACK = 3;

const stage = byId("stage");

const spanning = (x1, y1, x2, y2) => [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];

function drawn(from, to) {
  const inPicture = ([x, y]) => [clamp(x, 0, source.width), clamp(y, 0, source.height)];
  return spanning(...inPicture(from), ...inPicture(to));
}

/** The box with the named edges ("n", "e", "s", "w") moved. */
function dragged([x, y, w, h], edges, dx, dy) {
  const shift = (edge, by) => (edges.includes(edge) ? by : 0);
  return spanning(x + shift("w", dx), y + shift("n", dy), x + w + shift("e", dx), y + h + shift("s", dy));
}

async function commit(draft) {
  update({ draft, armed: null });
  await edit("keyframe", draft);
  if (state.draft === draft) update({ draft: null });
}

/** The selected target's box on the screen, counting a move that the server has yet to confirm. */
function selectedBox() {
  const { draft, shown, selected } = state;
  if (draft?.name === selected && draft.frame === shown.frame) return draft.box;
  return sighting(selectedTarget(), shown.frame).box;
}

export function nudge(dx, dy) {
  const box = selectedBox();
  commit({ name: state.selected, frame: state.shown.frame, box: dragged(box, "nesw", dx, dy) });
}

function dragBox(press, name, shape) {
  const { frame } = state.shown;
  const from = sourcePoint(press);
  let draft = null;
  const move = (event) => {
    if (!draft && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < CLICK_SLACK) return;
    draft = { name, frame, box: shape(from, sourcePoint(event)) };
    update({ draft });
  };
  drag(stage, press, move, (completed) => {
    if (!draft) return;
    if (completed && Math.min(draft.box[2], draft.box[3]) * view.scale >= 1) commit(draft);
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
  const name = press.target.closest(".box")?.dataset.name;
  if (name === undefined) return dragBox(press, state.armed === "redraw" ? state.selected : null, drawn);
  update({ selected: name });
  const box = selectedBox();
  const edges = press.target.dataset.edges ?? "nesw";
  if (box) dragBox(press, name, (from, to) => dragged(box, edges, to[0] - from[0], to[1] - from[1]));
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
