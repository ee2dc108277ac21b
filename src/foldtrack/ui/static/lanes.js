// Paints the ruler and one target's timeline, for the frames from `span.start` up to `span.stop`.

import { blankCanvas } from "./dom.js";
import { THUMBNAIL, paintThumbnail } from "./thumbnails.js";
import { Status } from "./tracks.js";

/** Half the width of a keyframe's mark. */
export const MARK = 7;
/** Room at each end, for the marks on the first and last frames. */
export const INSET = MARK;

const theme = getComputedStyle(document.documentElement);
const [QUIET, DOUBT, LOST, UNPROVEN, CUT, DARK] = ["quiet", "doubt", "lost", "unproven", "cut", "well"].map((name) =>
  theme.getPropertyValue(`--${name}`),
);

/** Where a frame begins on a timeline of this width. */
export const xOf = (frame, span, width) =>
  INSET + ((frame - span.start) / (span.stop - span.start)) * (width - 2 * INSET);

export function paintRuler(canvas, span, cuts) {
  const { context, width, height } = blankCanvas(canvas);
  const least = Math.max(1, ((span.stop - span.start) * 70) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= least);
  const minor = step % 5 ? step : step / 5;
  Object.assign(context, { fillStyle: QUIET, font: `11px ${theme.fontFamily}`, textAlign: "center" });
  for (let frame = Math.ceil(span.start / minor) * minor; frame < span.stop; frame += minor) {
    const x = Math.round(xOf(frame + 0.5, span, width));
    const length = frame % step ? 4 : 9;
    context.globalAlpha = 0.5;
    context.fillRect(x, height - length, 1, length);
    context.globalAlpha = 1;
    const half = context.measureText(frame).width / 2;
    if (frame % step === 0 && x > half && x + half < width) context.fillText(frame, x, 13);
  }
  paintCuts(context, cuts, span, width, 16, height);
}

function paintCuts(context, cuts, span, width, top, bottom) {
  Object.assign(context, { fillStyle: CUT, globalAlpha: 1 });
  for (const frame of cuts) {
    if (frame >= span.start && frame < span.stop) context.fillRect(Math.round(xOf(frame, span, width)) - 1, top, 2, bottom - top);
  }
}

/** Each pixel column takes its worst frame, so that one bad frame in an hour still shows. */
function columns(target, span, width) {
  const status = new Uint8Array(width);
  const provisional = new Uint8Array(width);
  const confidence = new Float32Array(width).fill(1);
  for (const stretch of target.stretches) {
    const stop = Math.min(stretch.stop, span.stop);
    for (let frame = Math.max(stretch.start, span.start); frame < stop; frame++) {
      const left = Math.floor(xOf(frame, span, width));
      const right = Math.max(left + 1, Math.floor(xOf(frame + 1, span, width)));
      const seen = stretch.status(frame);
      for (let x = left; x < right; x++) {
        status[x] = Math.max(status[x], seen);
        provisional[x] |= frame >= stretch.finalUntil;
        if (seen !== Status.AWAY) confidence[x] = Math.min(confidence[x], stretch.confidence(frame));
      }
    }
  }
  return { status, confidence, provisional };
}

/** A repeating square tile, with a stroke on it. */
function pattern(context, side, colour, path) {
  const tile = new OffscreenCanvas(side, side).getContext("2d");
  Object.assign(tile, { strokeStyle: colour, lineWidth: 2 }).stroke(new Path2D(path));
  return context.createPattern(tile.canvas, "repeat");
}

function paintRuns(context, target, span, width, top, tall) {
  const { status, confidence, provisional } = columns(target, span, width);
  const levels = confidence.map((value) => Math.max(2, Math.round(value * tall)));
  const stripes = pattern(context, 7, LOST, "M-1 1l2-2M-1 8l9-9M6 8l2-2");
  const dots = pattern(context, 5, QUIET, "M1 0v5");
  const slats = pattern(context, 4, DARK, "M1 0v4");
  const alike = (a, b) => status[a] === status[b] && levels[a] === levels[b] && provisional[a] === provisional[b];
  for (let left = INSET, right = left; left < width - INSET; left = right) {
    while (right < width - INSET && alike(left, right)) right++;
    const [level, crest, middle] = [levels[left], top + tall - levels[left], top + tall / 2];
    const layers = {
      [Status.GONE]: [[dots, 0.7, middle - 1, 2]],
      [Status.AWAY]: [[QUIET, 0.7, middle - 1, 2]],
      [Status.TRACKED]: [[target.colour, 0.1], [target.colour, 0.4, crest, level], [target.colour, 1, crest, 1.5]],
      [Status.HIDDEN]: [[QUIET, 0.75]],
      [Status.WAITING]: [[QUIET, 0.5, top, 1], [QUIET, 0.5, top + tall - 1, 1]],
      [Status.DOUBTFUL]: [[DOUBT, 0.55], [DOUBT, 1, crest, level]],
      [Status.LOST]: [[LOST, 0.25], [stripes, 1]],
      [Status.UNPROVEN]: [[UNPROVEN, 1]],
    }[status[left]];
    if (provisional[left] && status[left] !== Status.WAITING) layers.push([slats, 0.85]);
    for (const [fillStyle, globalAlpha, y = top, length = tall] of layers) {
      Object.assign(context, { fillStyle, globalAlpha }).fillRect(left, y, right - left, length);
    }
  }
}

function paintKeyframes(context, target, span, width, y) {
  Object.assign(context, { globalAlpha: 1, lineWidth: 1.5 });
  let last = -Infinity;
  for (const [frame, box] of target.keyframes) {
    const x = xOf(frame + 0.5, span, width);
    // A detector's keyframes can be too dense to tell apart.
    if (frame < span.start || frame >= span.stop || (box && x - last < MARK)) continue;
    last = x;
    const diamond = new Path2D(`M${x} ${y - MARK}L${x + MARK} ${y} ${x} ${y + MARK} ${x - MARK} ${y}z`);
    Object.assign(context, box ? { fillStyle: "#fff", strokeStyle: DARK } : { fillStyle: DARK, strokeStyle: "#fff" });
    context.fill(diamond);
    context.stroke(diamond);
  }
}

/** `marked` are frames to strike out. */
export function paintLane(canvas, target, span, { frames, cuts, marked }) {
  const { context, width, height } = blankCanvas(canvas);
  const top = THUMBNAIL + 2;
  const tall = height - top - 1;
  for (const frame of frames) paintThumbnail(context, target, frame, xOf(frame + 0.5, span, width) - THUMBNAIL / 2, 1, THUMBNAIL);
  paintRuns(context, target, span, width, top, tall);
  paintCuts(context, cuts, span, width, 0, height);
  paintKeyframes(context, target, span, width, top + tall / 2);
  if (!marked) return;
  const [left, right] = [marked.first, marked.last + 1].map((frame) => xOf(frame, span, width));
  Object.assign(context, { fillStyle: LOST, globalAlpha: 0.6 }).fillRect(left, 0, Math.max(2, right - left), height);
}
