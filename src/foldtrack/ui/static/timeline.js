// The list of targets with their timelines: scrubbing, zooming, and the playhead.

import { byId, clamp, drag, element, wheelPixels } from "./dom.js";
import { INSET, MARK, paintLane, paintRuler, xOf } from "./lanes.js";
import { seek } from "./player.js";
import { onChange, state, targetWithId, update } from "./state.js";
import { THUMBNAIL, arrived, magnify, thumbnailFrames, wantThumbnails } from "./thumbnails.js";
import { cuts, version } from "./tracks.js";

const FEWEST_FRAMES = 20;

const ruler = byId("ruler");
const span = { start: 0, stop: state.frameCount };
const lanes = new Map();
let frames = [];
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

function nearest(event, stops, reach) {
  const pointed = pointedAt(event);
  const pixelsTo = (frame) => Math.abs(frame + 0.5 - pointed) / framesPerPixel();
  return stops.filter((frame) => pixelsTo(frame) <= reach).sort((a, b) => pixelsTo(a) - pixelsTo(b))[0];
}

/** A press within `reach` pixels of one of the `stops` goes to that frame. */
function scrub(press, stops = [], reach = 0) {
  if (press.button !== 0) return;
  const move = (event) => seek(clamp(Math.floor(pointedAt(event)), span.start, span.stop - 1));
  const near = nearest(press, stops, reach);
  if (near === undefined) move(press);
  else seek(near);
  drag(press.target, press, move);
}

const onThumbnails = (event) => event.offsetY <= THUMBNAIL;

function showLoupe(event, target) {
  const loupe = byId("loupe");
  const frame = onThumbnails(event) && !event.buttons ? nearest(event, frames, THUMBNAIL / 2) : undefined;
  loupe.hidden = false;
  loupe.hidden = frame === undefined || !magnify(loupe.firstElementChild, target, frame);
  loupe.lastElementChild.textContent = `${target.name}, frame ${frame}`;
  loupe.style.left = `${Math.min(event.clientX - loupe.offsetWidth / 2, innerWidth - loupe.offsetWidth)}px`;
  loupe.style.top = `${event.clientY - event.offsetY - loupe.offsetHeight - 4}px`;
}

function newLane(id) {
  const label = element("button", { className: "bare" }, element("i", { className: "swatch" }), element("span"));
  const canvas = element("canvas");
  label.onclick = () => update({ selected: id });
  label.ondblclick = () => byId("name").select();
  canvas.onpointerdown = (press) => {
    update({ selected: id });
    if (onThumbnails(press)) scrub(press, frames, THUMBNAIL / 2);
    else scrub(press, [...targetWithId(id).keyframes.keys()], MARK);
  };
  canvas.onpointermove = (event) => showLoupe(event, targetWithId(id));
  canvas.onpointerleave = () => (byId("loupe").hidden = true);
  lanes.set(id, element("div", { className: "lane" }, label, canvas));
  return lanes.get(id);
}

/** Lanes stay in place, since replacing one between a press and its release would swallow the click. */
function listLanes(list) {
  listed = state.targets;
  for (const [id, lane] of lanes) if (!targetWithId(id) && lanes.delete(id)) lane.remove();
  listed.forEach(({ id, name, colour }, place) => {
    const lane = lanes.get(id) ?? newLane(id);
    if (list.children[place] !== lane) list.insertBefore(lane, list.children[place] ?? null);
    lane.style.setProperty("--colour", colour);
    lane.firstChild.title = lane.firstChild.lastChild.textContent = name;
  });
}

function paintLanes() {
  const list = byId("lanes");
  if (listed !== state.targets) listLanes(list);
  for (const [id, lane] of lanes) lane.classList.toggle("selected", id === state.selected);
  if (revealed !== state.selected) lanes.get(state.selected)?.scrollIntoView({ block: "nearest" });
  revealed = state.selected;
  byId("no-lanes").hidden = lanes.size > 0;

  // The ruler ends where the lanes do, whatever room their scroll bar takes.
  byId("ruler-lane").style.marginRight = `${list.offsetWidth - list.clientWidth}px`;
  const marked = state.marked?.();
  const view = [span.start, span.stop, ruler.clientWidth, list.scrollTop, list.clientHeight];
  const wanted = [version, arrived, marked?.first, marked?.last, ...view].join();
  if (wanted === painted) return;
  painted = wanted;
  frames = thumbnailFrames(span, ruler.clientWidth - 2 * INSET);
  wantThumbnails(lanes.size ? frames : []);
  const shared = { frames, cuts: cuts() };
  paintRuler(ruler, span, shared.cuts);
  const room = list.getBoundingClientRect();
  for (const target of listed) {
    const { top, bottom } = lanes.get(target.id).getBoundingClientRect();
    if (bottom <= room.top || top >= room.bottom) continue;
    paintLane(lanes.get(target.id).lastChild, target, span, { ...shared, marked: target.id === state.selected && marked });
  }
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
