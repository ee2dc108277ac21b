// The page's copy of the tracks, kept up to date by the server's stream of events.

import { selectedTarget, source, state, update } from "./state.js";

/** In rising order of concern. */
export const Status = Object.freeze({
  GONE: 0,
  AWAY: 1,
  TRACKED: 2,
  HIDDEN: 3,
  WAITING: 4,
  DOUBTFUL: 5,
  LOST: 6,
  UNPROVEN: 7,
});

const STATUS_OF = { away: Status.AWAY, check: Status.UNPROVEN, lost: Status.LOST };
const VISIBLE = ["key", "seen", "check"];

/** The columns of the rows that the server sends. */
const [PLACE, BOX, CONFIDENCE, STATE, CUT, ANGLE, FIELDS] = [0, 1, 5, 6, 7, 8, 9];
const PROGRESS_INTERVAL = 150; // ms

function floats(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Float32Array(bytes.buffer);
}

const resized = ([x, y, w, h], width, height) => [x + (w - width) / 2, y + (h - height) / 2, width, height];

/** A keyframe is upright. For a turned box it is the one that a person would draw around the oval inside. */
export function asKeyframe({ box, angle }) {
  const [cos, sin] = [Math.cos, Math.sin].map((part) => part(((angle ?? 0) * Math.PI) / 180));
  return resized(box, Math.hypot(box[2] * cos, box[3] * sin), Math.hypot(box[2] * sin, box[3] * cos));
}

/** The rows that have come so far for one run of frames of one target. */
class Stretch {
  constructor(id, start, stop) {
    this.id = id;
    this.start = this.finalUntil = start;
    this.stop = stop;
    this.values = new Float32Array((stop - start) * FIELDS);
    this.statuses = new Uint8Array(stop - start).fill(Status.WAITING);
    this.cuts = new Set();
  }

  /** Gives whether a row is at or beside the frame on the screen. */
  add(rows) {
    let near = false;
    for (let at = 0; at < rows.length; at += FIELDS) {
      const place = rows[at + PLACE];
      // The header gave too few frames; the rows come again after the count.
      if (place >= this.statuses.length) break;
      for (let field = 0; field < FIELDS; field++) this.values[place * FIELDS + field] = rows[at + field];
      const known = source.states[rows[at + STATE]];
      const sure = known === "hidden" ? Status.HIDDEN : Status.TRACKED;
      this.statuses[place] = STATUS_OF[known] ?? (rows[at + CONFIDENCE] < source.doubtBelow ? Status.DOUBTFUL : sure);
      if (rows[at + CUT]) this.cuts.add(this.start + place);
      else if (this.cuts.size) this.cuts.delete(this.start + place);
      near ||= Math.abs(this.start + place - state.wanted) <= 1;
    }
    return near;
  }

  status(frame) {
    return this.statuses[frame - this.start];
  }

  confidence(frame) {
    return this.values[(frame - this.start) * FIELDS + CONFIDENCE];
  }

  sighting(frame) {
    const status = this.status(frame);
    if (status === Status.WAITING || status === Status.AWAY) return { status };
    const row = this.values.subarray((frame - this.start) * FIELDS);
    const [turn, across, down] = state.turns[this.id] ?? [0, 1, 1];
    const [x, y, w, h] = row.subarray(BOX, BOX + 4);
    return {
      status,
      box: resized([x, y, w, h], w * across, h * down),
      confidence: row[CONFIDENCE],
      angle: Number.isFinite(row[ANGLE]) ? row[ANGLE] + turn : null,
      visible: VISIBLE.includes(source.states[row[STATE]]),
      provisional: frame >= this.finalUntil,
    };
  }
}

let stretches = new Map();

/** Goes up whenever a track changes, so that timelines are not painted again for every step. */
export let version = 0;

function stretchAt({ stretches: own }, frame) {
  let [low, high] = [0, own.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (own[middle].stop <= frame) low = middle + 1;
    else high = middle;
  }
  return own[low]?.start <= frame ? own[low] : null;
}

/** Quicker than a whole sighting, for going through many frames. */
export const statusAt = (target, frame) =>
  target.keyframes.get(frame) ? Status.TRACKED : (stretchAt(target, frame)?.status(frame) ?? Status.GONE);

/** What is known of a target in one frame. */
export function sighting(target, frame) {
  const keyframe = target.keyframes.has(frame);
  const box = target.keyframes.get(frame);
  const tracked = stretchAt(target, frame)?.sighting(frame) ?? { status: Status.GONE };
  if (box && !tracked.angle) return { status: Status.TRACKED, box, confidence: 1, angle: tracked.angle ?? null, visible: true, keyframe };
  return { ...tracked, keyframe };
}

/** The selected target in the frame on the screen. */
export const seen = () => (selectedTarget() && state.shown ? sighting(selectedTarget(), state.shown.frame) : null);

/** The first frame of each new shot. */
export const cuts = () => new Set([...stretches.values()].flatMap((stretch) => [...stretch.cuts]));

function adopt(targets) {
  const known = stretches;
  stretches = new Map();
  return targets.map((target) => ({
    ...target,
    keyframes: new Map(target.keyframes),
    stretches: target.stretches.map(({ id, start, stop }) => {
      stretches.set(id, known.get(id)?.stop === stop ? known.get(id) : new Stretch(id, start, stop));
      return stretches.get(id);
    }),
  }));
}

const arrivals = new EventTarget();

let announcing = null;

function announce() {
  clearTimeout(announcing);
  announcing = null;
  version++;
  update();
}

function receive({ targets, rows = {}, ...news }) {
  if (targets) {
    news.targets = adopt(targets);
    if (state.revision < 0) news.selected = targets[0]?.id ?? null;
    else if (!targets.some(({ id }) => id === state.selected)) Object.assign(news, { selected: null, armed: null });
  }
  let urgent = Boolean(targets) || (news.work ?? state.work).state !== state.work.state;
  for (const [id, [fresh, finalUntil]] of Object.entries(rows)) {
    urgent = Object.assign(stretches.get(Number(id)), { finalUntil }).add(floats(fresh)) || urgent;
  }
  Object.assign(state, news);
  // Painting at every arrival would take the processor from the tracker, and from stepping.
  if (urgent) announce();
  else announcing ??= setTimeout(announce, PROGRESS_INTERVAL);
  arrivals.dispatchEvent(new Event("news"));
}

/** Waits until the page has heard of an edit. */
export async function revisionArrived(revision) {
  while (state.revision < revision) {
    await new Promise((resolve) => arrivals.addEventListener("news", resolve, { once: true }));
  }
}

export function listen(onConnection) {
  const events = new EventSource("api/events");
  events.onmessage = ({ data }) => receive(JSON.parse(data));
  events.onopen = () => onConnection(true);
  events.onerror = () => onConnection(false);
}
