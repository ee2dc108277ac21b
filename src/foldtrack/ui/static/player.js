// Fetches frames as pictures, so that each is exact and the browser need not know the source's codec.

import { request } from "./api.js";
import { byId, clamp, toast } from "./dom.js";
import { onChange, source, state, update } from "./state.js";

const READ_AHEAD = 5;
const KEPT = 12;

const pictures = new Map();
const unreadable = new Set();
let shrink = 1;
let direction = 1;
let loading = false;

/** Shows a frame as soon as it is here. */
export function seek(frame) {
  update({ playing: false });
  want(frame);
}

function want(frame) {
  const wanted = clamp(Math.round(frame), 0, state.frameCount - 1);
  direction = wanted === state.wanted - 1 ? -1 : 1;
  unreadable.clear();
  update({ wanted });
  if (pictures.has(wanted)) update({ shown: pictures.get(wanted) });
  load();
}

// A header may promise more frames than the count then finds.
onChange(() => state.wanted >= state.frameCount && seek(state.wanted));

/** Asks for pictures no finer than the screen shows them at this scale. */
export function setScale(scale) {
  const needed = Math.max(1, Math.floor(1.1 / (scale * devicePixelRatio)));
  if (needed === shrink) return;
  shrink = needed;
  load();
}

function nextMissing() {
  for (let ahead = 0; ahead <= READ_AHEAD; ahead++) {
    const frame = state.wanted + direction * ahead;
    if (frame < 0 || frame >= state.frameCount || unreadable.has(frame)) break;
    if (!(pictures.get(frame)?.shrink <= shrink)) return frame;
  }
  return null;
}

/** One request at a time, always for what is needed most: a scrub never builds up a backlog. */
async function load() {
  const frame = loading ? null : nextMissing();
  if (frame === null) return;
  loading = true;
  const asked = frame === state.wanted;
  try {
    keep(await fetchPicture(frame), asked);
  } catch (error) {
    unreadable.add(frame);
    if (frame === state.wanted) {
      toast(error.message, { error: true });
      update({ playing: false, wanted: state.shown?.frame ?? frame });
    }
  }
  loading = false;
  load();
}

async function fetchPicture(frame) {
  const picture = { frame, shrink };
  const response = await request(`frames/${frame}?shrink=${shrink}`);
  picture.time = Number(response.headers.get("Frame-Time"));
  picture.bitmap = await createImageBitmap(await response.blob());
  return picture;
}

function keep(picture, asked) {
  pictures.delete(picture.frame);
  pictures.set(picture.frame, picture);
  // While scrubbing, a frame that was asked for a moment ago is better than a frozen picture.
  if (picture.frame === state.wanted || (asked && state.shown?.frame !== state.wanted)) update({ shown: picture });
  if (pictures.size <= KEPT) return;
  const distance = (frame) => (frame === state.shown?.frame ? 0 : Math.abs(frame - state.wanted));
  const farthest = [...pictures.keys()].reduce((a, b) => (distance(b) > distance(a) ? b : a));
  pictures.get(farthest).bitmap.close();
  pictures.delete(farthest);
}

let animation;

/** Plays by the frames' own times. A slow source slows the clock, so that no frame goes unseen. */
export function togglePlaying(way) {
  cancelAnimationFrame(animation);
  if (state.playing && (way > 0 || direction < 0)) return seek(state.shown.frame);
  const [from, to] = way > 0 ? [0, state.frameCount - 1] : [state.frameCount - 1, 0];
  if (state.wanted === to) want(from);
  update({ playing: true });
  direction = way;
  load();
  let before = performance.now();
  let elapsed = 0;
  animation = requestAnimationFrame(function tick(now) {
    if (!state.playing) return;
    elapsed += (Math.max(0, now - before) / 1000) * Number(byId("speed").value);
    before = now;
    const following = state.wanted + way;
    if (following === to + way || unreadable.has(following)) return update({ playing: false });
    const next = pictures.get(following);
    const interval = next && state.shown.frame === state.wanted ? way * (next.time - state.shown.time) : Infinity;
    if (elapsed >= interval) {
      elapsed = Math.min(elapsed - interval, 1 / source.rate);
      want(following);
    }
    animation = requestAnimationFrame(tick);
  });
}
