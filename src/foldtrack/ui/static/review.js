// Going from one doubt to the next, and saying what is so.

import { toast } from "./dom.js";
import { edit, editKeyframes } from "./edits.js";
import { seek } from "./player.js";
import { wrongObject } from "./removals.js";
import { DOUBTS, clearest, doubtAt, frameRange, spells, worstFirst, worstFrame } from "./spells.js";
import { selectedTarget, state, update } from "./state.js";
import { Status, asKeyframe, seen, sighting } from "./tracks.js";
import { reveal } from "./view.js";

export function visit(target, frame) {
  update({ selected: target.id });
  seek(frame);
  const { box } = sighting(target, frame);
  if (box) reveal(box);
}

const reviewed = () => (state.onlySelected && selectedTarget() ? [selectedTarget()] : state.targets);

function nothingFound() {
  if (state.work.state === "idle") return state.onlySelected ? "No frame of this target is doubtful." : "No frame is doubtful.";
  return "Nothing is doubtful so far, but the tracking is not finished.";
}

/** By frame, and within a frame by target. Where the tracking has been stopped, what it left out counts too. */
export function toDoubt(direction) {
  const kinds = state.work.state === "stopped" ? [...DOUBTS, "untracked"] : DOUBTS;
  const count = state.targets.length;
  const rank = (frame, target) => frame * count + (target ? state.targets.indexOf(target) : direction > 0 ? -0.5 : count - 0.5);
  const away = ({ first, target }) => direction * (rank(first, target) - rank(state.wanted, selectedTarget()));
  const all = reviewed().flatMap((target) => spells(target, kinds));
  const [stop] = all.filter((spell) => away(spell) > 0).sort((a, b) => away(a) - away(b));
  if (stop) return visit(stop.target, stop.first);
  if (!all.length) return toast(nothingFound());
  const unfinished = state.work.state === "idle" ? "" : ", as far as it is tracked";
  toast(direction > 0 ? `Nothing doubtful after this${unfinished}. Shift+D goes back.` : `Nothing doubtful before this${unfinished}.`);
}

/** From one of the ranked frames, it goes on to the next in rank. */
export function toWorst() {
  const ranked = worstFirst(reviewed().flatMap((target) => spells(target, DOUBTS)));
  if (!ranked.length) return toast(nothingFound());
  const isHere = (spell) => spell.target === selectedTarget() && worstFrame(spell) === state.wanted;
  const place = (ranked.findIndex(isHere) + 1) % ranked.length;
  visit(ranked[place].target, worstFrame(ranked[place]));
  toast(`${place + 1} of ${ranked.length}, the worst first: ${ranked[place].target.name} in ${frameRange(ranked[place])}.`);
}

export const inQuestion = () => Boolean(seen()?.visible && doubtAt(selectedTarget(), state.shown.frame));

/**
 * A keyframe in an unclear view would teach the tracker whatever is in front. So a box that is only doubtful is
 * just noted as right, and an unproven one is proven by a keyframe in the clearest frame of its spell.
 */
export function confirmBox() {
  const [target, { frame }] = [selectedTarget(), state.shown];
  const { kind, first, last } = doubtAt(target, frame);
  if (kind === "doubtful") return edit("approve", { id: target.id, frame, corner: seen().box.slice(0, 2).map(Math.round) });
  const frames = Array.from({ length: last - first + 1 }, (_, place) => first + place);
  const best = clearest(target, [frame, ...frames], Status.UNPROVEN);
  return editKeyframes(target.id, frame, { boxes: [[best, asKeyframe(sighting(target, best))]] });
}

/** Takes the wrong boxes away. If the right object is boxed next, that takes the place of this edit. */
export async function rejectBox() {
  const [target, { frame }] = [selectedTarget(), state.shown];
  const plan = wrongObject(target, frame);
  const touched = await editKeyframes(target.id, frame, plan);
  if (!touched || state.selected !== target.id) return;
  const undoing = {
    boxes: plan.removed.map((at) => [at, target.keyframes.get(at)]),
    removed: plan.boxes.map(([at]) => at),
  };
  update({ armed: "redraw", rejected: { ...plan, id: target.id, revision: touched.revision, undoing } });
}
