// Each target's looks along its timeline. All lanes are cut from the same frames, so each is decoded once.

import { request } from "./api.js";
import { blankCanvas } from "./dom.js";
import { onChange, source, state, update } from "./state.js";
import { sighting } from "./tracks.js";

export const THUMBNAIL = 30;
const PITCH = THUMBNAIL + 6;
const CONTEXT = 1.25;
const KEPT = 96;
/** A seek for a thumbnail would slow one that a person waits for, so they are fetched after this many quiet ms. */
const QUIET = 700;
const SHRINK = Math.ceil(Math.max(source.width, source.height) / 960);

const pictures = new Map();
let needed = [];
let loading = false;
let timer, activity;
let calm = false;

/** Goes up with each picture that arrives. */
export let arrived = 0;

/** The frames to show on a timeline that is so many pixels wide. */
export function thumbnailFrames({ start, stop }, width) {
  const step = Math.max(1, Math.ceil(((stop - start) * PITCH) / width));
  const first = start + ((((step >> 1) - start) % step) + step) % step;
  return Array.from({ length: Math.ceil((stop - first) / step) }, (_, place) => first + place * step);
}

export function wantThumbnails(frames) {
  needed = frames;
  load();
}

async function load() {
  const frame = needed.find((each) => !pictures.has(each));
  if (loading || !calm || frame === undefined) return;
  loading = true;
  const response = request(`frames/${frame}?shrink=${SHRINK}&glance=true`);
  // A frame that cannot be read has no thumbnail. Showing it gives the reason.
  pictures.set(frame, await response.then(async (each) => createImageBitmap(await each.blob())).catch(() => null));
  for (const [old, bitmap] of pictures) {
    if (pictures.size <= KEPT || needed.includes(old)) continue;
    bitmap?.close();
    pictures.delete(old);
  }
  arrived++;
  loading = false;
  update();
  load();
}

onChange(() => {
  const now = [state.wanted, state.revision, state.draft?.box].join();
  if (now === activity) return;
  [activity, calm] = [now, false];
  clearTimeout(timer);
  timer = setTimeout(() => {
    calm = true;
    load();
  }, QUIET);
});

/** Paints the square around a target's box, if it has one there. */
export function paintThumbnail(context, target, frame, left, top, side) {
  const { box, visible } = sighting(target, frame);
  const bitmap = pictures.get(frame);
  if (!box || !bitmap) return false;
  const [x, y, w, h] = box.map((value) => value / SHRINK);
  const reach = CONTEXT * Math.max(w, h);
  context.globalAlpha = visible ? 1 : 0.3;
  context.drawImage(bitmap, x + (w - reach) / 2, y + (h - reach) / 2, reach, reach, left, top, side, side);
  return true;
}

/** The same, as large as a canvas. */
export function magnify(canvas, target, frame) {
  const { context, width } = blankCanvas(canvas);
  return paintThumbnail(context, target, frame, 0, 0, width);
}
