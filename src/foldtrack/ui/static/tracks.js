// The page's copy of the tracks, kept up to date by the server's stream of events.

import { selectedTarget, source, state, update } from "./state.js";

export const Status = Object.freeze({ GONE: 0, WAITING: 1, TRACKED: 2, DOUBTFUL: 3, LOST: 4 });

const STATUS_OF = { away: Status.GONE, check: Status.DOUBTFUL, lost: Status.LOST };

const FIELDS = 6; // x, y, w, h, confidence, status
const PROGRESS_INTERVAL = 150; // ms

/** The rows that have come so far for one run of frames of one target. */
class Stretch {
  constructor(start, stop) {
    this.start = start;
    this.stop = stop;
    this.values = new Float32Array((stop - start) * FIELDS).fill(Status.WAITING);
  }

  add([frame, x, y, w, h, confidence, known]) {
    if (frame >= this.stop) return; // The header gave too few frames; the rows come again after the count.
    const status = STATUS_OF[known] ?? (confidence < source.doubtBelow ? Status.DOUBTFUL : Status.TRACKED);
    this.values.set([x, y, w, h, confidence, status], (frame - this.start) * FIELDS);
  }

  box(frame) {
    const at = (frame - this.start) * FIELDS;
    return [...this.values.subarray(at, at + 4)];
  }

  confidence(frame) {
    return this.values[(frame - this.start) * FIELDS + 4];
  }

  status(frame) {
    return this.values[(frame - this.start) * FIELDS + 5];
  }
}

let stretches = new Map();

/** Goes up whenever a track changes, so that timelines are not painted again for every step. */
export let version = 0;

/** What is known of a target in one frame. */
export function sighting(target, frame) {
  const keyframe = target.keyframes.has(frame);
  const given = target.keyframes.get(frame);
  if (given) return { status: Status.TRACKED, box: given, confidence: 1, keyframe };
  const stretch = target.stretches.find(({ start, stop }) => start <= frame && frame < stop);
  const status = stretch?.status(frame) ?? Status.GONE;
  if (status <= Status.WAITING) return { status, keyframe };
  return { status, box: stretch.box(frame), confidence: stretch.confidence(frame), keyframe };
}

/** The first frame of each run in which the target is doubtful or lost. */
export function doubts(target) {
  const starts = [];
  for (const stretch of target.stretches) {
    let inside = false;
    for (let frame = stretch.start; frame < stretch.stop; frame++) {
      const doubtful = stretch.status(frame) >= Status.DOUBTFUL;
      if (doubtful && !inside) starts.push(frame);
      inside = doubtful;
    }
  }
  return starts;
}

function adopt(targets) {
  const known = stretches;
  stretches = new Map();
  return targets.map((target) => ({
    ...target,
    keyframes: new Map(target.keyframes),
    stretches: target.stretches.map(({ id, start, stop }) => {
      stretches.set(id, known.get(id)?.stop === stop ? known.get(id) : new Stretch(start, stop));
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
    const names = targets.map(({ name }) => name);
    // After a renaming or a deletion, the selection stays at its place in the list.
    const place = Math.max(0, state.targets.indexOf(selectedTarget()));
    if (!names.includes(state.selected)) news.selected = names[place] ?? names.at(-1) ?? null;
  }
  let urgent = Boolean(targets) || (news.work ?? state.work).state !== state.work.state;
  for (const [id, fresh] of Object.entries(rows)) {
    const stretch = stretches.get(Number(id));
    for (const row of fresh) stretch.add(row);
    urgent ||= fresh.some(([frame]) => Math.abs(frame - state.wanted) <= 1);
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
