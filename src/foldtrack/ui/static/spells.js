// Runs of frames that need a look, found and ranked as in the summary of `foldtrack track`.

import { source, state } from "./state.js";
import { Status, sighting, statusAt, version } from "./tracks.js";

const KINDS = {
  [Status.UNPROVEN]: "unproven",
  [Status.DOUBTFUL]: "doubtful",
  [Status.LOST]: "lost",
  [Status.WAITING]: "untracked",
  [Status.AWAY]: "away",
};

const found = new WeakMap();

function find(target) {
  const all = [];
  const latest = {};
  let covered = 0;
  const extend = (kind, first, last = first) => {
    const bridged = kind === "unproven" || kind === "doubtful" ? source.bridged : 0;
    if (first - latest[kind]?.last <= 1 + bridged) latest[kind].last = last;
    else all.push((latest[kind] = { target, kind, first, last }));
  };
  for (const stretch of target.stretches) {
    if (stretch.start > covered) extend("gone", covered, stretch.start - 1);
    for (let frame = stretch.start; frame < stretch.stop; frame++) {
      const kind = KINDS[stretch.status(frame)];
      if (kind && !target.keyframes.has(frame)) extend(kind, frame);
    }
    covered = stretch.stop;
  }
  if (covered < state.frameCount) extend("gone", covered, state.frameCount - 1);
  return all.filter((spell) => !isApproved(spell));
}

/** A person's word holds only while the box that they saw is still there. */
function isApproved({ target, kind, first, last }) {
  return (
    kind === "doubtful" &&
    target.approved.some(([frame, [x, y]]) => {
      const { box } = sighting(target, frame);
      return first <= frame && frame <= last && box && Math.hypot(box[0] - x, box[1] - y) < 1 + 0.1 * Math.min(box[2], box[3]);
    })
  );
}

/** A target's spells of these kinds, in order of frame. Besides the doubts, there are "untracked", "away" and "gone". */
export function spells(target, kinds) {
  if (found.get(target)?.version !== version) found.set(target, { version, all: find(target) });
  return found.get(target).all.filter(({ kind }) => kinds.includes(kind));
}

export const DOUBTS = Object.keys(source.harm);

/** The doubt that a frame is part of, unless it has been settled. */
export function doubtAt(target, frame) {
  const kind = KINDS[statusAt(target, frame)];
  return DOUBTS.includes(kind) ? spells(target, [kind]).find(({ first, last }) => first <= frame && frame <= last) : undefined;
}

/** Of some frames, the first of those with this status in which the tracker is surest. */
export function clearest(target, frames, status) {
  const fitting = frames.filter((frame) => statusAt(target, frame) === status);
  const confidence = (frame) => sighting(target, frame).confidence;
  return fitting.reduce((best, frame) => (confidence(frame) > confidence(best) ? frame : best), fitting[0]);
}

const harm = ({ kind, first, last }) => (source.harm[kind] ?? 0) * (last - first + 1);

export const worstFirst = (some) => some.toSorted((a, b) => harm(b) - harm(a));

/** Where a spell is best judged: its least sure box, or for a lost target the start. */
export function worstFrame({ target, kind, first, last }) {
  let [worst, least] = [first, Infinity];
  if (kind !== "doubtful" && kind !== "unproven") return worst;
  for (let frame = first; frame <= last; frame++) {
    const { status, confidence } = sighting(target, frame);
    // Of frames that are alike, that in the middle says most about the rest.
    const score = confidence + (0.1 * Math.abs(frame - (first + last) / 2)) / (last - first + 1);
    if (KINDS[status] === kind && score < least) [worst, least] = [frame, score];
  }
  return worst;
}

export const frameRange = ({ first, last }) => (first === last ? `frame ${first}` : `frames ${first}–${last}`);
