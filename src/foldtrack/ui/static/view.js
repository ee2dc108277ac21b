// Where the picture lies on the stage: the one mapping between the screen's pixels and the source's.

import { byId, clamp } from "./dom.js";
import { setScale } from "./player.js";
import { source, update } from "./state.js";

const MARGIN = 12;
const MAX_SCALE = 40;
/** Pixels of the picture that a pan leaves on the stage. */
const GRIP = 60;

const stage = byId("stage");

/** The screen pixels to a source pixel, and the stage position of the picture's top-left corner. */
export const view = { scale: 1, left: 0, top: 0 };

let fitted = true;

const fitScale = () =>
  Math.min((stage.clientWidth - 2 * MARGIN) / source.width, (stage.clientHeight - 2 * MARGIN) / source.height);

const allowedScale = (scale) => clamp(scale, fitScale(), Math.max(MAX_SCALE, fitScale()));

function place(scale, left, top) {
  fitted = scale <= fitScale() * 1.0001;
  // A zoomed picture may lie anywhere, even if it is narrower than the stage, so that zooming holds its point.
  const within = (offset, room, length) => (fitted ? (room - length) / 2 : clamp(offset, GRIP - length, room - GRIP));
  view.scale = scale;
  view.left = within(left, stage.clientWidth, source.width * scale);
  view.top = within(top, stage.clientHeight, source.height * scale);
  setScale(scale);
  update();
}

export const fit = () => place(fitScale(), 0, 0);

export const pan = (dx, dy) => place(view.scale, view.left + dx, view.top + dy);

/** Zooms about a point of the stage, which stays over the same point of the picture. */
export function zoom(factor, [x, y] = [stage.clientWidth / 2, stage.clientHeight / 2]) {
  const scale = allowedScale(view.scale * factor);
  const growth = scale / view.scale;
  x = clamp(x, view.left, view.left + source.width * view.scale);
  y = clamp(y, view.top, view.top + source.height * view.scale);
  place(scale, x - (x - view.left) * growth, y - (y - view.top) * growth);
}

function centre([x, y, w, h], scale) {
  place(scale, stage.clientWidth / 2 - (x + w / 2) * scale, stage.clientHeight / 2 - (y + h / 2) * scale);
}

export function zoomTo(box) {
  centre(box, allowedScale(Math.min(stage.clientWidth / box[2], stage.clientHeight / box[3]) / 3));
}

export function isInView(box) {
  const [x, y, w, h] = toStage(box);
  const inside = (middle, room) => middle > 0.05 * room && middle < 0.95 * room;
  return fitted || (inside(x + w / 2, stage.clientWidth) && inside(y + h / 2, stage.clientHeight));
}

/** Brings a box back when its centre has left a zoomed view. */
export function reveal(box) {
  if (!isInView(box)) centre(box, view.scale);
}

export function toStage([x, y, w, h]) {
  return [view.left + x * view.scale, view.top + y * view.scale, w * view.scale, h * view.scale];
}

export function stagePoint(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

export function sourcePoint(event) {
  const [x, y] = stagePoint(event);
  return [(x - view.left) / view.scale, (y - view.top) / view.scale];
}

new ResizeObserver(() => (fitted ? fit() : zoom(1))).observe(stage);
fit();
