// Charts of one target's motion over time, with a cursor at the frame on the screen.

import { blankCanvas } from "./dom.js";

const [LEFT, RIGHT, TITLE, GAP, AXIS] = [46, 6, 18, 8, 16];

const theme = getComputedStyle(document.documentElement);
const [QUIET, TEXT, WELL, ...INKS] = ["quiet", "text", "well", "focus", "doubt"].map((name) => theme.getPropertyValue(`--${name}`));

const rounded = (value, digits) => (value === null || value === undefined ? "–" : String(Number(value.toPrecision(digits))));

function extent(columns) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of columns.flat()) if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low < high ? [low, high] : low === high ? [low - 1, high + 1] : [-1, 1];
}

/** Lines break where a target was not measured, and at each new run. */
function line(xs, values, starts, yOf) {
  const path = new Path2D();
  values.forEach((value, at) => {
    if (value === null) return;
    if (starts.has(at) || (values[at - 1] ?? null) === null) path.moveTo(xs[at], yOf(value));
    path.lineTo(xs[at], yOf(value));
  });
  return path;
}

const layouts = new WeakMap();

/** The paths, which are worked out once for each size. */
function layout(motion, width, height) {
  if (layouts.get(motion)?.size === `${width}x${height}`) return layouts.get(motion);
  const [start, end] = extent([motion.times]);
  const xs = motion.times.map((time) => LEFT + ((time - start) / (end - start)) * (width - LEFT - RIGHT));
  const pitch = (height - AXIS) / motion.charts.length;
  const charts = motion.charts.map(({ title, columns }, place) => {
    const [top, tall] = [place * pitch + TITLE, pitch - TITLE - GAP];
    const [low, high] = extent(Object.values(columns));
    const yOf = (value) => top + 2 + ((high - value) / (high - low)) * (tall - 4);
    const lines = Object.values(columns).map((values) => line(xs, values, new Set(motion.starts), yOf));
    return { title, columns, top, tall, low, high, lines };
  });
  layouts.set(motion, { size: `${width}x${height}`, xs, charts, start, end });
  return layouts.get(motion);
}

/** Gives the values at the cursor in words. */
export function paintCurves(canvas, motion, frame) {
  const { context, width, height } = blankCanvas(canvas);
  if (!motion) return "";
  const { xs, charts, start, end } = layout(motion, width, height);
  const at = motion.frames.indexOf(frame);
  const write = (text, x, y, textAlign, fillStyle = QUIET) => Object.assign(context, { textAlign, fillStyle }).fillText(text, x, y);
  const readings = [];
  Object.assign(context, { font: `11px ${theme.fontFamily}`, lineWidth: 1.5, lineJoin: "round", lineCap: "round" });
  for (const { title, columns, top, tall, low, high, lines } of charts) {
    Object.assign(context, { fillStyle: WELL }).fillRect(LEFT, top, width - LEFT - RIGHT, tall);
    write(title, 0, top - 5, "left", TEXT);
    write(rounded(high, 3), LEFT - 5, top + 10, "right");
    write(rounded(low, 3), LEFT - 5, top + tall - 2, "right");
    Object.entries(columns).forEach(([name, values], place, { length }) => {
      readings.push(`${name} ${rounded(values[at], 4)}`);
      write(readings.at(-1), width - RIGHT - 80 * (length - 1 - place), top - 5, "right", INKS[place]);
      Object.assign(context, { strokeStyle: INKS[place] }).stroke(lines[place]);
    });
    if (at >= 0) Object.assign(context, { fillStyle: "#fff" }).fillRect(xs[at], top, 1, tall);
  }
  write(`${rounded(start, 4)} s`, LEFT, height - 6, "left");
  write(`${rounded(end, 4)} s`, width - RIGHT, height - 6, "right");
  return readings.join(", ");
}

/** The frame under a point of the charts. */
export function frameAt(canvas, motion, x) {
  const { xs } = layout(motion, canvas.clientWidth, canvas.clientHeight);
  return motion.frames.at(xs.findIndex((each) => each >= x));
}
