// The read-outs and fields around the picture: header, selected target and transport bar.

import { request } from "./api.js";
import { byId, fill, onEntry, percent, setIcon, toast } from "./dom.js";
import { edit } from "./edits.js";
import { seek } from "./player.js";
import { inQuestion } from "./review.js";
import { doubtAt } from "./spells.js";
import { onChange, selectedTarget, source, state, update } from "./state.js";
import { Status, seen } from "./tracks.js";

const REDRAW = "If you can see it, choose “Redraw box here”.";
const WORDS = {
  [Status.GONE]: ["Gone", REDRAW],
  [Status.AWAY]: ["Out of the picture", REDRAW],
  [Status.TRACKED]: ["Tracked", "To correct it, drag the box by its middle or its edges."],
  [Status.HIDDEN]: ["Hidden", "It is behind something, on its way between two sightings."],
  [Status.WAITING]: ["Not tracked yet", ""],
  [Status.DOUBTFUL]: ["Doubtful", ""],
  [Status.LOST]: ["Lost", REDRAW],
  [Status.UNPROVEN]: ["May be another object", ""],
};

const TRACKERS = { default: "default: for anything", rigid: "rigid: exact, with angle" };

/** Rounded down, so that typing the time that is shown stays in its frame. */
function clock(seconds) {
  const [hours, rest] = [Math.floor(seconds / 3600), new Date(seconds * 1000 + 1e-3).toISOString().slice(14, 23)];
  return hours ? `${hours}:${rest}` : rest;
}

function paintInspector() {
  const target = selectedTarget();
  byId("welcome").hidden = state.targets.length > 0;
  byId("unselected").hidden = Boolean(target) || !state.targets.length;
  byId("inspector").hidden = !target;
  if (!target || !state.shown) return;
  const { status, box, confidence, angle, keyframe, provisional } = seen();
  const word = keyframe && box ? "Keyframe" : WORDS[status][0];
  byId("inspector").style.setProperty("--colour", target.colour);
  fill(byId("name"), target.name);
  fill(byId("tracker"), target.tracker === source.tracker ? "" : target.tracker);
  byId("status").textContent = word;
  byId("advice").textContent = provisional ? "Provisional: it may change until the tracking is complete." : WORDS[status][1];
  byId("status").closest(".card").dataset.status = word;
  byId("confidence").textContent = keyframe ? "set by you" : box ? confidence.toFixed(2) : "";
  byId("confidence-bar").style.width = `${100 * (confidence ?? 0)}%`;
  if (status === Status.DOUBTFUL && !doubtAt(target, state.shown.frame)) byId("advice").textContent = "You have said that it is right.";
  byId("verdict").hidden = !inQuestion();
  const cells = byId("coordinates").querySelectorAll("dd");
  cells.forEach((cell, index) => (cell.textContent = [...(box ?? []), angle][index]?.toFixed(1) ?? "–"));
  cells[4].parentNode.hidden = !Number.isFinite(angle);
}

let reported;

function paintWork() {
  const { state: phase, share, settling, error } = state.work;
  const texts = {
    idle: state.targets.length ? "Tracking complete" : "",
    running: `${settling ? "Tracking targets that meet" : "Tracking"} ${percent(share)}`,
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
  fill(byId("time"), clock(state.shown?.time ?? 0));
  fill(byId("frame"), state.wanted);
  setIcon(byId("play"), state.playing ? "pause" : "play");
  byId("review").hidden = !state.targets.length;
  paintInspector();
  paintWork();
});

document.title = `${source.name} · foldtrack`;
byId("source-name").textContent = source.name;
byId("saved").title = source.boxFile.path;

async function goTo(text) {
  if (/^\d+$/.test(text)) return seek(Number(text));
  try {
    seek(await (await request(`position?${new URLSearchParams({ text })}`)).json());
  } catch (error) {
    toast(error.message, { error: true });
  }
}

// A click on another target selects it before the field is left.
let renamed;
byId("name").addEventListener("focus", () => (renamed = state.selected));
onEntry(byId("name"), (to) => edit("rename", { id: renamed, to }).then(() => update()));
onEntry(byId("frame"), goTo);
onEntry(byId("time"), (text) => goTo(/^[\d.]+$/.test(text) ? `${text}s` : text));
byId("speed").onchange = ({ target }) => target.blur();
for (const name of new Set([source.tracker, ...source.trackers])) {
  byId("tracker").append(new Option(TRACKERS[name] ?? name, name === source.tracker ? "" : name));
}
byId("tracker").onchange = async ({ target: field }) => {
  await edit("tracker", { id: state.selected, tracker: field.value });
  field.blur();
  update();
};
