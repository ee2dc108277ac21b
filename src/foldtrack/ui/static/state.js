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
  /** A target's id, which outlasts its name. */
  selected: null,
  calibration: {},
  /** By stretch: the angle that it starts from, and the factors for its boxes' sides. */
  turns: {},
  canUndo: false,
  canRedo: false,
  work: { state: "idle" },
  job: null,
  /** "new", "redraw", "scale" or "origin" while the next drag is promised to one of them. */
  armed: null,
  /** A box that is being dragged, or is on its way to the server. */
  draft: null,
  /** The last removal of boxes that were on the wrong object. */
  rejected: null,
  /** Gives the frames that the button under the pointer would remove. */
  marked: null,
  onlySelected: false,
  showMasks: false,
  measuring: false,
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

export const targetWithId = (id) => state.targets.find((target) => target.id === id);

export const selectedTarget = () => targetWithId(state.selected);

/** That removal, until anything else is edited. */
export const pendingRejection = () => (state.rejected?.revision === state.revision ? state.rejected : null);
