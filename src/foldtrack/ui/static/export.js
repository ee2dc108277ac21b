// The export dialog: watch a product being made, and download it only if it is of what the page shows.

import { post } from "./api.js";
import { paintConcerns } from "./concerns.js";
import { byId, percent } from "./dom.js";
import { edit, edited } from "./edits.js";
import { offerTargets, order, paintChoices, takeChange } from "./order.js";
import { paintPreview, resetPreview } from "./preview.js";
import { onChange, state, update } from "./state.js";

const dialog = byId("export");

/** The export that this page asked for and has not yet downloaded. */
let awaited = null;
let refusal = "";

const isBusy = () => ["waiting", "running"].includes(state.job?.state);
const isChosen = (job) => Object.entries(order()).every(([name, value]) => job.order[name] === value);

export function openExport() {
  edit("refresh");
  if (!isBusy()) offerTargets();
  resetPreview();
  refusal = "";
  dialog.showModal();
  update();
}

async function attempt(action) {
  try {
    refusal = "";
    await action();
  } catch (error) {
    refusal = error.message;
  }
  paint();
}

const start = (chosen) =>
  attempt(async () => {
    await edited();
    ({ id: awaited } = await post("export", chosen));
  });

/** An edit may still be on its way, and then the file is made again. */
async function deliver(job) {
  await edit("refresh");
  if (job.revision !== state.revision) return start(job.order);
  Object.assign(document.createElement("a"), { href: `api/export/${job.id}`, download: job.file }).click();
}

function describe(job) {
  if (job.state === "waiting") return `Finishing the tracking first: ${percent(state.work.share)}`;
  if (job.state === "running") return `Writing ${job.file}: ${percent(job.share)}`;
  if (job.revision !== state.revision) return job.state === "done" ? "The boxes have changed since the last download." : "";
  return { done: "Ready:", failed: "Nothing was exported.", cancelled: "Cancelled." }[job.state];
}

function paintJob() {
  const busy = isBusy();
  const job = busy || (state.job && isChosen(state.job)) ? state.job : null;
  const current = job?.revision === state.revision;
  const ready = current && job.state === "done";
  byId("export-start").disabled = busy;
  byId("export-cancel").hidden = byId("export-progress").hidden = !busy;
  if (busy) byId("export-progress").value = job.state === "waiting" ? state.work.share : job.share;
  byId("export-text").textContent = job ? describe(job) : "";
  const notes = refusal || (current && !busy ? job.notes.join("\n") : "");
  Object.assign(byId("export-notes"), { textContent: notes, hidden: !notes });
  byId("export-notes").classList.toggle("error", Boolean(refusal) || job?.state === "failed");
  byId("export-link").hidden = !ready;
  if (ready) Object.assign(byId("export-link"), { href: `api/export/${job.id}`, textContent: job.file });
}

function paint() {
  const { job } = state;
  const writing = job?.state === "running";
  Object.assign(byId("export-share"), { hidden: !writing, textContent: writing ? percent(job.share) : "" });
  if (job?.id === awaited && !isBusy()) {
    awaited = null;
    if (job.state === "done") deliver(job);
    // Notes and failures must be read, even if the dialog was closed meanwhile.
    if (job.notes.length && !dialog.open) dialog.showModal();
  }
  if (!dialog.open) return;
  paintChoices(isBusy());
  paintJob();
  paintConcerns(order());
  paintPreview(order());
}

byId("export-start").onclick = ({ detail }) => detail < 2 && start(order());
byId("export-cancel").onclick = ({ detail }) => detail < 2 && post("export/cancel");
byId("order").oninput = (event) => {
  attempt(() => takeChange(event));
  paint();
};
onChange(paint);
