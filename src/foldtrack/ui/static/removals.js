// Plans the edits that take boxes away. Each gives the frames that lose theirs, and the keyframes that do it.
// Frames on the far side of the removal keep their track by way of a keyframe made from a tracked box.

import { clearest, doubtAt } from "./spells.js";
import { state } from "./state.js";
import { Status, asKeyframe, sighting, statusAt } from "./tracks.js";

/** Frames from an anchor to the keyframe that secures it. */
const [NEAREST, FARTHEST] = [15, 45];

const boxFrames = (target) => [...target.keyframes].filter(([, box]) => box).map(([frame]) => frame);

/** The nearest sure box from a frame on in one direction, as [frame, box]; "wait" if that is not known yet. */
function anchor(target, from, direction) {
  for (let frame = from; frame >= 0 && frame < state.frameCount; frame += direction) {
    const status = statusAt(target, frame);
    if (status === Status.TRACKED) return [frame, asKeyframe(sighting(target, frame))];
    if (status === Status.WAITING) return "wait";
    if (status === Status.GONE) break;
  }
  return null;
}

/**
 * Beside a removal the target is often half out of sight. Where no keyframe lies beyond an anchor, a second in a
 * clearer view keeps the tracker from learning the wrong looks for all the rest.
 */
function secured(target, [frame, box], direction) {
  const frames = [];
  for (let step = 1; step <= FARTHEST && statusAt(target, frame + direction * step) === Status.TRACKED; step++) {
    if (step >= NEAREST) frames.push(frame + direction * step);
  }
  const beyond = boxFrames(target).some((each) => direction * (each - frame) > 0);
  const second = beyond ? undefined : clearest(target, frames, Status.TRACKED);
  return second === undefined ? [[frame, box]] : [[frame, box], anchor(target, second, direction)];
}

/** Removes frames `first` to `last`, and on from there up to the next sure box. Null if that cannot be done yet. */
function removal(target, first, last) {
  const boxes = [];
  if (first > 0 && first <= boxFrames(target)[0]) {
    const before = anchor(target, first - 1, -1);
    if (before === "wait") return null;
    if (before) boxes.push(...secured(target, before, -1));
    else first = 0;
  }
  const after = anchor(target, last + 1, 1);
  if (after === "wait") return null;
  if (after && !target.keyframes.has(after[0])) boxes.push(...secured(target, after, 1));
  const next = after?.[0] ?? boxFrames(target).find((frame) => frame > last) ?? state.frameCount;
  const removed = [...target.keyframes.keys()].filter((frame) => frame >= first && frame < next);
  const kept = boxes.length || boxFrames(target).some((frame) => !removed.includes(frame));
  return kept ? { first, last: next - 1, boxes: [[first, null], ...boxes], removed } : null;
}

export function goneFrom(target, frame) {
  const next = boxFrames(target).find((each) => each > frame) ?? state.frameCount;
  return removal(target, frame, next - 1);
}

export const notHereYet = (target, frame) => removal(target, 0, frame);

/** All that was followed along with the box in this frame, short of the sure frames that lead up to a keyframe. */
export function wrongObject(target, frame) {
  const spell = doubtAt(target, frame);
  const edge = (direction, ofSpell) => {
    for (let at = frame + direction; ; at += direction) {
      const { visible, keyframe } = sighting(target, at);
      if (!visible) return at - direction;
      if (keyframe) return direction * Math.min(direction * ofSpell, direction * at - 1);
    }
  };
  return spell ? removal(target, edge(-1, spell.first), edge(1, spell.last)) : null;
}
