// The read-outs and fields around the picture: header, selected target and transport bar.

import { byId, percent, setIcon, toast } from "./dom.js";
import { edit } from "./edits.js";
import { seek } from "./player.js";
import { onChange, selectedTarget, source, state, update } from "./state.js";
import { Status, sighting } from "./tracks.js";

const WORDS = {
  [Status.GONE]: "Gone",
  [Status.WAITING]: "Not tracked yet",
  [Status.TRACKED]: "Tracked",
  [Status.DOUBTFUL]: "Doubtful",
  [Status.LOST]: "Lost",
};

const ADVICE = {
  [Status.GONE]: "If it is back in view, choose “Redraw box here”.",
  [Status.LOST]: "If you can see it, choose “Redraw box here”.",
  otherwise: "Move or resize the box to correct it. Drag elsewhere to add a target.",
};

function clock(seconds) {
  const [hours, rest] = [Math.floor(seconds / 3600), new Date(Math.round(seconds * 1000)).toISOString().slice(14, 23)];
  return hours ? `${hours}:${rest}` : rest;
}

/** Fills a field, unless the person is typing in it. */
function fill(field, value) {
  if (document.activeElement !== field) field.value = value;
}

/** Enter or leaving the field hands over its text; Escape puts the old text back. */
function onEntry(field, entered) {
  let original;
  field.onfocus = () => {
    original = field.value;
    field.select();
  };
  field.onkeydown = ({ key }) => {
    if (key === "Escape") field.value = original;
    if (key === "Escape" || key === "Enter") field.blur();
  };
  field.onblur = async () => {
    if (field.value !== original) await entered(field.value.trim(), original);
    update();
  };
}

function paintInspector() {
  const target = selectedTarget();
  byId("welcome").hidden = Boolean(target);
  byId("inspector").hidden = !target;
  if (!target || !state.shown) return;
  const { status, box, confidence, keyframe } = sighting(target, state.shown.frame);
  const word = keyframe && box ? "Keyframe" : WORDS[status];
  byId("inspector").style.setProperty("--colour", target.colour);
  fill(byId("name"), target.name);
  byId("status").textContent = word;
  byId("advice").textContent = ADVICE[status] ?? ADVICE.otherwise;
  byId("status").closest(".card").dataset.status = word;
  byId("confidence").textContent = keyframe ? "set by you" : box ? `confidence ${confidence.toFixed(2)}` : "";
  byId("confidence-bar").style.width = `${100 * (confidence ?? 0)}%`;
  byId("coordinates")
    .querySelectorAll("dd")
    .forEach((cell, index) => (cell.textContent = box?.[index].toFixed(1) ?? "–"));
}

let reported;

function paintWork() {
  const { state: phase, share, error } = state.work;
  const texts = {
    idle: state.targets.length ? "Tracking complete" : "",
    running: `Tracking ${percent(share)}`,
    stopped: `${error ? "Tracking failed" : "Cancelled"} at ${percent(share)}`,
  };
  byId("work").dataset.state = phase;
  Object.assign(byId("work-text"), { textContent: texts[phase], title: error ?? "" });
  Object.assign(byId("work-progress"), { hidden: phase !== "running", value: share ?? 0 });
  if (error && error !== reported) toast(error, { error: true });
  reported = error;
}

onChange(() => {
  const rate = Number(source.rate.toFixed(2));
  byId("source-facts").textContent = `${source.width} × ${source.height} · ${rate} fps · ${state.frameCount} frames`;
  byId("saved").textContent = state.targets.length ? `✓ Saved in ${source.boxFile.name}` : "";
  byId("last-frame").textContent = `/ ${state.frameCount - 1}`;
  byId("time").value = clock(state.shown?.time ?? 0);
  fill(byId("frame"), state.wanted);
  setIcon(byId("play"), state.playing ? "pause" : "play");
  paintInspector();
  paintWork();
});

document.title = `${source.name} · foldtrack`;
byId("source-name").textContent = source.name;
byId("saved").title = source.boxFile.path;

onEntry(byId("name"), (to, name) => edit("rename", { name, to }));
onEntry(byId("frame"), (text) => {
  if (/^\d+$/.test(text)) seek(Number(text));
  else toast(`Type a frame number from 0 to ${state.frameCount - 1}.`, { error: true });
});
byId("speed").onchange = ({ target }) => target.blur();
