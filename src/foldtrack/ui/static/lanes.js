// Paints the ruler and one target's timeline, for the frames from `span.start` up to `span.stop`.

import { blankCanvas } from "./dom.js";
import { Status } from "./tracks.js";

/** Room at each end, for the marks on the first and last frames. */
export const INSET = 7;

const theme = getComputedStyle(document.documentElement);
const [QUIET, DOUBT, LOST, EMPTY, DARK] = ["quiet", "doubt", "lost", "hover", "well"].map((name) =>
  theme.getPropertyValue(`--${name}`),
);

/** Where a frame begins on a timeline of this width. */
export const xOf = (frame, span, width) =>
  INSET + ((frame - span.start) / (span.stop - span.start)) * (width - 2 * INSET);

export function paintRuler(canvas, span) {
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
}

/** Each pixel column takes its worst frame, so that one bad frame in an hour still shows. */
function columns(target, span, width) {
  const status = new Uint8Array(width);
  const confidence = new Float32Array(width).fill(1);
  for (const stretch of target.stretches) {
    const stop = Math.min(stretch.stop, span.stop);
    for (let frame = Math.max(stretch.start, span.start); frame < stop; frame++) {
      const left = Math.floor(xOf(frame, span, width));
      const right = Math.max(left + 1, Math.floor(xOf(frame + 1, span, width)));
      const seen = stretch.status(frame);
      for (let x = left; x < right; x++) {
        status[x] = Math.max(status[x], seen);
        if (seen !== Status.WAITING) confidence[x] = Math.min(confidence[x], stretch.confidence(frame));
      }
    }
  }
  return { status, confidence };
}

export function paintLane(canvas, target, span) {
  const { context, width, height } = blankCanvas(canvas);
  const [top, tall] = [5, height - 9];
  const { status, confidence } = columns(target, span, width);
  const bar = (x, colour, alpha, y = top, length = tall) => {
    Object.assign(context, { fillStyle: colour, globalAlpha: alpha });
    context.fillRect(x, y, 1, length);
  };
  for (let x = INSET; x < width - INSET; x++) {
    if (status[x] === Status.GONE) {
      if (x % 5 < 2) bar(x, QUIET, 0.7, top + tall / 2 - 1, 2);
    } else if (status[x] === Status.WAITING) {
      bar(x, EMPTY, 0.7);
    } else if (status[x] === Status.LOST) {
      bar(x, LOST, 0.25);
      for (let y = (700000 - x) % 7; y < tall; y += 7) bar(x, LOST, 1, top + y, Math.min(3, tall - y));
    } else {
      const doubtful = status[x] === Status.DOUBTFUL;
      const level = Math.max(2, confidence[x] * tall);
      bar(x, doubtful ? DOUBT : target.colour, doubtful ? 0.55 : 0.08);
      bar(x, doubtful ? DOUBT : target.colour, doubtful ? 1 : 0.25, top + tall - level, level);
      if (!doubtful) bar(x, target.colour, 1, top + tall - level, 1.5);
    }
  }
  Object.assign(context, { globalAlpha: 1, lineWidth: 1.5 });
  for (const [frame, box] of target.keyframes) {
    if (frame < span.start || frame >= span.stop) continue;
    const [x, y] = [xOf(frame + 0.5, span, width), top + tall / 2];
    const diamond = new Path2D(`M${x} ${y - 7}l7 7-7 7-7-7z`);
    Object.assign(context, box ? { fillStyle: "#fff", strokeStyle: DARK } : { fillStyle: DARK, strokeStyle: "#fff" });
    context.fill(diamond);
    context.stroke(diamond);
  }
}
