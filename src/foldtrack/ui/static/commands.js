// Everything that a button or a key can do. Tooltips and the list of shortcuts are made from this table.

import { post } from "./api.js";
import { byId, toast } from "./dom.js";
import { edit } from "./edits.js";
import { nudge } from "./gestures.js";
import { seek, togglePlaying } from "./player.js";
import { selectedTarget, state, update } from "./state.js";
import { zoomTimeline } from "./timeline.js";
import { Status, doubts, sighting } from "./tracks.js";
import { fit, zoom, zoomTo } from "./view.js";

/** The selected target in the frame on the screen. */
const seen = () => (selectedTarget() && state.shown ? sighting(selectedTarget(), state.shown.frame) : null);
const here = () => ({ name: state.selected, frame: state.shown.frame });
const hasTargets = () => state.targets.length > 0;
const hasBox = () => Boolean(seen()?.box);
const tracking = () => state.work.state === "running";
const step = (frames) => () => seek(state.wanted + frames);

/** Goes to the nearest of some frames in one direction, and selects the target that it belongs to. */
function jump(targets, framesOf, direction, otherwise) {
  const away = ({ frame }) => direction * (frame - state.wanted);
  const stops = targets.flatMap((target) => framesOf(target).map((frame) => ({ frame, name: target.name })));
  const [stop] = stops.filter((each) => away(each) > 0).sort((a, b) => away(a) - away(b));
  if (!stop) return toast(otherwise(stops.length));
  update({ selected: stop.name });
  seek(stop.frame);
}

const toDoubt = (direction) => () =>
  jump(state.targets, doubts, direction, (count) => {
    if (!count) return state.work.state === "idle" ? "No frame is doubtful." : "No doubtful frame so far.";
    return direction > 0 ? "Nothing doubtful after this. Shift+D goes back." : "Nothing doubtful before this.";
  });

const toKeyframe = (direction) => () =>
  jump([selectedTarget()], ({ keyframes }) => [...keyframes.keys()], direction, () => "No more keyframes that way.");

const selectNeighbour = (direction) => () => {
  const index = state.targets.indexOf(selectedTarget()) + direction;
  update({ selected: state.targets.at(index % state.targets.length).name });
};

/** Undoes or redoes, and shows the frame that changed. */
const travel = (kind) => async () => {
  const frame = (await edit(kind))?.frame;
  if (Number.isInteger(frame)) seek(frame);
};

async function remove(details) {
  const gone = () => !state.targets.some(({ name }) => name === details.name);
  if ((await edit("remove", details)) && gone()) toast(`Deleted ${details.name}. Undo brings it back.`);
}

const arming = (mode) => ({
  run: () => update({ armed: state.armed === mode ? null : mode }),
  pressed: () => state.armed === mode,
});

const nudging = (key, dx, dy) => ({ key: `Ctrl+Shift+${key}`, run: () => nudge(dx, dy), enabled: hasBox });

export const commands = {
  play: { label: "Play or pause", key: "Space", run: togglePlaying, enabled: () => state.shown !== null },
  back: { label: "Previous frame", key: "←", run: step(-1) },
  next: { label: "Next frame", key: "→", run: step(1) },
  farBack: { label: "Ten frames back", key: "Shift+←", run: step(-10) },
  farNext: { label: "Ten frames on", key: "Shift+→", run: step(10) },
  first: { label: "First frame", key: "Home", run: () => seek(0) },
  last: { label: "Last frame", key: "End", run: () => seek(state.frameCount - 1) },
  nextDoubt: { label: "Next doubtful frame", key: "D", run: toDoubt(1), enabled: hasTargets },
  previousDoubt: { label: "Previous doubtful frame", key: "Shift+D", run: toDoubt(-1), enabled: hasTargets },
  nextKeyframe: { label: "Next keyframe", key: "K", run: toKeyframe(1), enabled: hasTargets },
  previousKeyframe: { label: "Previous keyframe", key: "Shift+K", run: toKeyframe(-1), enabled: hasTargets },
  previousTarget: { label: "Previous target", key: "↑", run: selectNeighbour(-1), enabled: hasTargets },
  nextTarget: { label: "Next target", key: "↓", run: selectNeighbour(1), enabled: hasTargets },
  newTarget: { label: "New target, even over another", key: "N", ...arming("new") },
  redraw: { label: "Redraw the box in this frame", key: "R", ...arming("redraw"), enabled: hasTargets },
  nudgeLeft: { ...nudging("←", -1, 0), label: "Move the box a pixel", listedAs: "Ctrl+Shift+arrow" },
  nudgeRight: nudging("→", 1, 0),
  nudgeUp: nudging("↑", 0, -1),
  nudgeDown: nudging("↓", 0, 1),
  markGone: {
    label: "Gone until its next keyframe",
    key: "G",
    run: () => edit("keyframe", { ...here(), box: null }),
    enabled: () => (seen()?.status ?? Status.GONE) !== Status.GONE,
  },
  removeKeyframe: { label: "Remove keyframe", key: "Del", run: () => remove(here()), enabled: () => seen()?.keyframe },
  removeTarget: {
    label: "Delete target",
    key: "Shift+Del",
    run: () => remove({ name: state.selected }),
    enabled: hasTargets,
  },
  undo: { label: "Undo", key: "Ctrl+Z", run: travel("undo"), enabled: () => state.canUndo },
  redo: { label: "Redo", key: "Ctrl+Shift+Z", run: travel("redo"), enabled: () => state.canRedo },
  cancel: { label: "Cancel tracking", key: "C", run: () => post("tracking/cancel"), shown: tracking },
  resume: { run: () => post("tracking/resume"), shown: () => state.work.state === "stopped" },
  disarm: { key: "Escape", run: () => update({ armed: null }) },
  zoomIn: { label: "Zoom in", key: "+", run: () => zoom(1.5) },
  zoomOut: { label: "Zoom out", key: "-", run: () => zoom(1 / 1.5) },
  zoomToTarget: { label: "Zoom to target", key: "Z", run: () => zoomTo(seen().box), enabled: hasBox },
  fit: { label: "Fit the picture", key: "F", run: fit },
  narrow: { label: "Zoom the timeline in", run: () => zoomTimeline(1 / 2) },
  widen: { label: "Zoom the timeline out", run: () => zoomTimeline(2) },
  export: { label: "Export", key: "E", run: () => byId("export").showModal(), enabled: hasTargets },
  help: { label: "Shortcuts", key: "?", run: () => byId("help").showModal() },
};
