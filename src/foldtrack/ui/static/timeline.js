// The list of targets with their timelines: scrubbing, zooming, and the playhead.

import { byId, clamp, drag, element, wheelPixels } from "./dom.js";
import { INSET, MARK, paintLane, paintRuler, xOf } from "./lanes.js";
import { seek } from "./player.js";
import { onChange, state, update } from "./state.js";
import { version } from "./tracks.js";

const FEWEST_FRAMES = 20;

const ruler = byId("ruler");
const span = { start: 0, stop: state.frameCount };
let listed, painted, followed, revealed;

function show(start, length) {
  span.start = clamp(Math.round(start), 0, state.frameCount - length);
  span.stop = span.start + length;
  update();
}

/** Shows `factor` times as many frames, with one of them held in place. */
export function zoomTimeline(factor, about = state.wanted) {
  const before = span.stop - span.start;
  const round = factor > 1 ? Math.ceil : Math.floor;
  const length = clamp(round(before * factor), FEWEST_FRAMES, state.frameCount);
  show(about - ((about - span.start) * length) / before, length);
}

const framesPerPixel = () => (span.stop - span.start) / (ruler.clientWidth - 2 * INSET);

const pointedAt = (event) =>
  span.start + (event.clientX - ruler.getBoundingClientRect().left - INSET) * framesPerPixel();

function scrub(press, keyframes = []) {
  if (press.button !== 0) return;
  const move = (event) => seek(clamp(Math.floor(pointedAt(event)), span.start, span.stop - 1));
  const pointed = pointedAt(press);
  const pixelsTo = (frame) => Math.abs(frame + 0.5 - pointed) / framesPerPixel();
  const [near] = keyframes.filter((frame) => pixelsTo(frame) <= MARK).sort((a, b) => pixelsTo(a) - pixelsTo(b));
  if (near === undefined) move(press);
  else seek(near);
  drag(press.target, press, move);
}

function newLane(target) {
  const swatch = element("i", { className: "swatch" });
  const label = element("button", { className: "bare", title: target.name }, swatch, element("span", {}, target.name));
  const canvas = element("canvas");
  const lane = element("div", { className: "lane" }, label, canvas);
  lane.style.setProperty("--colour", target.colour);
  label.onclick = () => update({ selected: target.name });
  label.ondblclick = () => byId("name").select();
  canvas.onpointerdown = (press) => {
    update({ selected: target.name });
    scrub(press, [...target.keyframes.keys()]);
  };
  return lane;
}

function paintLanes() {
  const list = byId("lanes");
  if (listed !== state.targets) list.replaceChildren(...(listed = state.targets).map(newLane));
  const lanes = [...list.children];
  lanes.forEach((lane, index) => lane.classList.toggle("selected", listed[index].name === state.selected));
  if (revealed !== state.selected) list.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  revealed = state.selected;
  byId("no-lanes").hidden = lanes.length > 0;

  // The ruler ends where the lanes do, whatever room their scroll bar takes.
  byId("ruler-lane").style.marginRight = `${list.offsetWidth - list.clientWidth}px`;
  const wanted = [version, span.start, span.stop, ruler.clientWidth, list.scrollTop, list.clientHeight].join();
  if (wanted === painted) return;
  painted = wanted;
  paintRuler(ruler, span);
  const room = list.getBoundingClientRect();
  lanes.forEach((lane, index) => {
    const { top, bottom } = lane.getBoundingClientRect();
    if (bottom > room.top && top < room.bottom) paintLane(lane.lastChild, listed[index], span);
  });
}

onChange(() => {
  const length = Math.min(span.stop - span.start, state.frameCount);
  const outside = () => state.wanted < span.start || state.wanted >= span.stop;
  if (span.stop > state.frameCount || (followed !== state.wanted && outside())) show(state.wanted - length / 2, length);
  followed = state.wanted;
  paintLanes();
  byId("playhead").hidden = outside();
  byId("playhead").style.left = `${ruler.offsetLeft + Math.round(xOf(state.wanted + 0.5, span, ruler.clientWidth))}px`;
});

ruler.onpointerdown = (press) => scrub(press);
byId("divider").onpointerdown = (press) => {
  const bottom = press.clientY + byId("lanes").clientHeight;
  drag(press.target, press, ({ clientY }) => (byId("lanes").style.height = `${Math.max(0, bottom - clientY)}px`));
};
byId("lanes").onscroll = () => update();
new ResizeObserver(() => update()).observe(byId("timeline"));

byId("timeline").addEventListener(
  "wheel",
  (event) => {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways) {
      const frames = wheelPixels(event, event.deltaX || event.deltaY) * framesPerPixel();
      show(span.start + Math.sign(frames) * Math.ceil(Math.abs(frames)), span.stop - span.start);
    } else if (event.ctrlKey || event.target === ruler) {
      zoomTimeline(Math.exp(wheelPixels(event) / 300), pointedAt(event));
    } else {
      return;
    }
    event.preventDefault();
  },
  { passive: false },
);
