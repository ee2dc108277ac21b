// What the page knows. The server owns the targets and their tracks; the page owns only the view of them.

import { request } from "./api.js";

/** The source's name, size, frame rate, and what it can be exported as. */
export const source = await (await request("source")).json();

export const state = {
  frameCount: source.frames,
  /** The frame on the screen. Boxes are drawn and edited for this one. */
  shown: null,
  /** The frame asked for, which may still be on its way. */
  wanted: 0,
  playing: false,
  revision: -1,
  targets: [],
  selected: null,
  canUndo: false,
  canRedo: false,
  work: { state: "idle" },
  job: null,
  /** "new" or "redraw" while the next drag is promised to one of them. */
  armed: null,
  /** A box that is being dragged, or is on its way to the server. */
  draft: null,
};

const painters = [];
let scheduled = false;

/** Calls `paint` before the next screen refresh after any change. */
export function onChange(paint) {
  painters.push(paint);
}

export function update(changes = {}) {
  Object.assign(state, changes);
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    for (const paint of painters) paint();
  });
}

export const selectedTarget = () => state.targets.find((target) => target.name === state.selected);
