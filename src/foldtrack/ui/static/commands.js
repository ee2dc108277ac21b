// Everything that a button or a key can do. Tooltips and the list of shortcuts are made from this table.
// Only a command that `repeats` obeys the second half of a double click, or a key that is held down.

import { post } from "./api.js";
import { byId, toast } from "./dom.js";
import { edit, editKeyframes, selectTouched } from "./edits.js";
import { openExport } from "./export.js";
import { nudge } from "./gestures.js";
import { seek, togglePlaying } from "./player.js";
import { goneFrom, notHereYet, wrongObject } from "./removals.js";
import { confirmBox, inQuestion, rejectBox, toDoubt, toWorst, visit } from "./review.js";
import { selectedTarget, state, update } from "./state.js";
import { zoomTimeline } from "./timeline.js";
import { Status, seen, version } from "./tracks.js";
import { fit, zoom, zoomTo } from "./view.js";

const hasTargets = () => state.targets.length > 0;
const hasSelection = () => Boolean(selectedTarget());
const hasBox = () => Boolean(seen()?.box);
const tracking = () => state.work.state === "running";
const repeating = (run) => ({ run, repeats: true });
const step = (frames) => repeating(() => seek(state.wanted + frames));
const playing = (direction) => ({ run: () => togglePlaying(direction), enabled: () => state.shown !== null });
const toggling = (name) => ({ run: () => update({ [name]: !state[name], armed: null }), pressed: () => state[name] });

const toKeyframe = (direction) => () => {
  const frames = [...selectedTarget().keyframes.keys()].filter((frame) => direction * (frame - state.wanted) > 0);
  if (frames.length) visit(selectedTarget(), frames.at(direction > 0 ? 0 : -1));
  else toast("No more keyframes that way.");
};

const selectNeighbour = (direction) => () => {
  const index = hasSelection() ? state.targets.indexOf(selectedTarget()) + direction : Math.min(direction, 0);
  update({ selected: state.targets.at(index % state.targets.length).id });
};

/** Undoes or redoes, and shows what changed. */
const travel = (kind) =>
  repeating(async () => {
    const touched = await edit(kind);
    selectTouched(touched);
    if (Number.isInteger(touched?.frame)) seek(touched.frame);
  });

async function remove(frame) {
  const { id, name } = selectedTarget();
  const gone = () => !state.targets.some((target) => target.id === id);
  if ((await edit("remove", { id, frame })) && gone()) toast(`Deleted ${name}. Undo brings it back.`);
}

/** A command that takes boxes away. Its `plan` says which, so that they can be shown first. */
function removing(planner, applies, run) {
  let kept = {};
  const plan = () => {
    if (!applies()) return null;
    const key = [version, state.selected, state.shown.frame].join();
    if (kept.key !== key) kept = { key, planned: planner(selectedTarget(), state.shown.frame) };
    return kept.planned;
  };
  return { plan, applies, enabled: plan, run: run ?? (() => editKeyframes(state.selected, state.shown.frame, plan())) };
}

const isPresent = () => (seen()?.status ?? Status.GONE) !== Status.GONE;

const arming = (mode) => ({
  run: () => update({ armed: state.armed === mode ? null : mode }),
  pressed: () => state.armed === mode,
});

const nudging = (key, dx, dy) => ({ key: `Ctrl+Shift+${key}`, ...repeating(() => nudge(dx, dy)), enabled: hasBox });

const escape = () => state.draft || update(state.armed ? { armed: null } : { selected: null });

export const commands = {
  play: { label: "Play or pause", key: "Space", ...playing(1) },
  playBack: { label: "Play backwards", key: "Shift+Space", ...playing(-1) },
  back: { label: "Previous frame", key: "←", ...step(-1) },
  next: { label: "Next frame", key: "→", ...step(1) },
  farBack: { label: "Ten frames back", key: "Shift+←", ...step(-10) },
  farNext: { label: "Ten frames on", key: "Shift+→", ...step(10) },
  first: { label: "First frame", key: "Home", run: () => seek(0) },
  last: { label: "Last frame", key: "End", run: () => seek(state.frameCount - 1) },
  worst: { label: "Frame most likely to be wrong", key: "W", ...repeating(toWorst), enabled: hasTargets },
  confirm: { label: "This box is right", key: "Y", run: confirmBox, enabled: inQuestion },
  reject: { label: "Not this object", key: "X", ...removing(wrongObject, inQuestion, rejectBox) },
  nextDoubt: { label: "Next doubtful frame", key: "D", ...repeating(() => toDoubt(1)), enabled: hasTargets },
  previousDoubt: { label: "Previous doubtful frame", key: "Shift+D", ...repeating(() => toDoubt(-1)), enabled: hasTargets },
  onlySelected: { label: "Review only the selected target", key: "O", ...toggling("onlySelected") },
  nextKeyframe: { label: "Next keyframe", key: "K", ...repeating(toKeyframe(1)), enabled: hasSelection },
  previousKeyframe: { label: "Previous keyframe", key: "Shift+K", ...repeating(toKeyframe(-1)), enabled: hasSelection },
  previousTarget: { label: "Previous target", key: "↑", ...repeating(selectNeighbour(-1)), enabled: hasTargets },
  nextTarget: { label: "Next target", key: "↓", ...repeating(selectNeighbour(1)), enabled: hasTargets },
  deselect: { label: "Deselect, or abandon a drag", key: "Esc", run: escape },
  newTarget: { label: "New target, even over another", key: "N", ...arming("new") },
  redraw: { label: "Redraw the box in this frame", key: "R", ...arming("redraw"), enabled: hasSelection },
  nudgeLeft: { ...nudging("←", -1, 0), label: "Move the box a pixel", listedAs: "Ctrl+Shift+arrow" },
  nudgeRight: nudging("→", 1, 0),
  nudgeUp: nudging("↑", 0, -1),
  nudgeDown: nudging("↓", 0, 1),
  markGone: { label: "Gone until its next keyframe", key: "G", ...removing(goneFrom, isPresent) },
  notHereYet: { label: "Not here yet", key: "Shift+G", ...removing(notHereYet, isPresent) },
  removeKeyframe: { label: "Remove keyframe", key: "Del", run: () => remove(state.shown.frame), shown: () => seen()?.keyframe },
  removeTarget: { label: "Delete target", key: "Shift+Del", run: () => remove(), enabled: hasSelection },
  undo: { label: "Undo", key: "Ctrl+Z", ...travel("undo"), enabled: () => state.canUndo },
  redo: { label: "Redo", key: "Ctrl+Shift+Z", also: "Ctrl+Y", ...travel("redo"), enabled: () => state.canRedo },
  cancel: { label: "Cancel tracking", key: "C", run: () => post("tracking/cancel"), shown: tracking },
  resume: { run: () => post("tracking/resume"), shown: () => state.work.state === "stopped" },
  zoomIn: { label: "Zoom in", key: "+", ...repeating(() => zoom(1.5)) },
  zoomOut: { label: "Zoom out", key: "-", ...repeating(() => zoom(1 / 1.5)) },
  zoomToTarget: { label: "Zoom to target", key: "Z", run: () => zoomTo(seen().box), enabled: hasBox },
  fit: { label: "Fit the picture", key: "F", run: fit },
  masks: { label: "Show masks", key: "S", ...toggling("showMasks"), shown: hasTargets },
  narrow: { label: "Zoom the timeline in", ...repeating(() => zoomTimeline(1 / 2)) },
  widen: { label: "Zoom the timeline out", ...repeating(() => zoomTimeline(2)) },
  measure: { label: "Measure", key: "M", ...toggling("measuring"), enabled: () => hasTargets() || state.measuring },
  scale: { label: "Drag along something whose length you know", ...arming("scale") },
  origin: { label: "Click the point that is 0, 0", ...arming("origin") },
  export: { label: "Export", key: "E", run: openExport, enabled: hasTargets },
  help: { label: "Shortcuts", key: "?", run: () => byId("help").showModal() },
};
