// The measuring panel: a known length and an origin on the picture, and the selected target's curves.

import { post } from "./api.js";
import { frameAt, paintCurves } from "./curves.js";
import { blankCanvas, byId, drag, fill, latestOnly, onEntry } from "./dom.js";
import { edit } from "./edits.js";
import { seek } from "./player.js";
import { onChange, selectedTarget, state, update } from "./state.js";
import { sourcePoint, toStage, view } from "./view.js";

const AXIS = 60;
const LEAST_LINE = 8;

const numbers = (text) => (text ? text.split(",").map(Number) : null);
const asText = (values) => values.map((value) => Number(value.toFixed(2))).join();

/** A line that is being dragged or has no length yet, and an origin that is being dragged. */
let sketch = {};
let measured = { key: null };

const savedScale = () => (state.calibration.scale ?? "").split("=");
const scaleLine = () => sketch.scale ?? numbers(savedScale()[0]);

async function calibrate(changes) {
  const touched = await edit("calibrate", { changes });
  if (touched) update((sketch = {}));
}

export function dragCalibration(press) {
  const [kind, from] = [state.armed, sourcePoint(press)];
  const move = (event) => {
    sketch[kind] = kind === "scale" ? [...from, ...sourcePoint(event)] : sourcePoint(event);
    update();
  };
  move(press);
  drag(byId("stage"), press, move, (completed) => {
    const [x1, y1, x2, y2] = sketch[kind];
    if (!completed || Math.hypot(x2 - x1, y2 - y1) * view.scale < LEAST_LINE) return update((sketch = {}));
    update({ armed: null });
    if (kind === "origin") return calibrate({ origin: asText(sketch.origin) });
    Object.assign(byId("length"), { disabled: false, value: "" }).focus();
  });
}

function paintMarks() {
  const { context } = blankCanvas(byId("calibration"));
  const onStage = (x, y) => toStage([x, y, 0, 0]).slice(0, 2);
  Object.assign(context, { strokeStyle: "#fff", fillStyle: "#fff", lineWidth: 2, font: "600 13px sans-serif" });
  Object.assign(context, { shadowColor: "#000", shadowBlur: 4 });
  const [line, origin] = [scaleLine(), sketch.origin ?? numbers(state.calibration.origin)];
  if (line) {
    const [from, to] = [onStage(line[0], line[1]), onStage(line[2], line[3])];
    context.stroke(new Path2D(`M${from}L${to}${[from, to].map((end) => `M${end}m-4-4l8 8m0-8l-8 8`).join("")}`));
    if (!sketch.scale) context.fillText(savedScale()[1], (from[0] + to[0]) / 2 + 8, (from[1] + to[1]) / 2 - 8);
  }
  if (origin) {
    const [x, y] = onStage(...origin);
    context.stroke(new Path2D(`M${x} ${y - AXIS}v${AXIS}h${AXIS}`));
    context.fillText("x", x + AXIS + 5, y + 4);
    context.fillText("y", x - 4, y - AXIS - 7);
  }
}

const fetchMotion = latestOnly(async (key) => {
  const [name] = JSON.parse(key);
  measured = { key, ...(await post("motion", { name }).then((motion) => ({ motion }), ({ message }) => ({ message }))) };
  update();
});

/** The curves to show, or why there are none. */
function current() {
  if (!selectedTarget()) return { message: "Select a target to see its curves." };
  if (state.work.state !== "idle") return { message: "The curves appear once the tracking is complete." };
  const key = JSON.stringify([selectedTarget().name, state.revision]);
  if (measured.key === key) return measured;
  fetchMotion(key);
  return { message: "Measuring…" };
}

onChange(() => {
  byId("measure").hidden = byId("calibration").hidden = !state.measuring;
  if (!state.measuring || !state.shown) return;
  paintMarks();
  byId("length").disabled = !scaleLine();
  if (!sketch.scale) fill(byId("length"), savedScale()[1] ?? "");
  fill(byId("rate"), state.calibration.rate ?? "");
  const { motion, message } = current();
  const remark = sketch.scale ? "Type the line's true length, such as 1.5 m." : (message ?? motion.remarks.join("\n"));
  Object.assign(byId("curves-text"), { textContent: remark, hidden: !remark });
  byId("curves").ariaLabel = paintCurves(byId("curves"), motion, state.shown.frame);
});

onEntry(byId("length"), (length) => calibrate({ scale: length && `${asText(scaleLine())}=${length}` }));
onEntry(byId("rate"), (rate) => calibrate({ rate }));

byId("curves").onpointerdown = (press) => {
  const { motion } = current();
  const move = ({ offsetX }) => seek(frameAt(press.target, motion, offsetX));
  if (!motion) return;
  move(press);
  drag(press.target, press, move);
};
