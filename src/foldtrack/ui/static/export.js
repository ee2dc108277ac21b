// The export dialog: choose a product, watch it being made, download it.

import { post } from "./api.js";
import { byId, element, percent } from "./dom.js";
import { edited } from "./edits.js";
import { onChange, source, state } from "./state.js";

const DESCRIPTIONS = {
  csv: ["Track file (CSV)", "Boxes, times and confidence"],
  mot: ["MOTChallenge", "One text file, for tracking benchmarks"],
  cvat: ["CVAT for video", "XML, to go on annotating"],
  coco: ["COCO", "JSON, to train a detector"],
  yolo: ["YOLO", "A zip with a label file for each frame"],
  davis: ["DAVIS", "A zip with a mask image for each frame"],
  boxes: ["Boxes", "Each target outlined and named"],
  masks: ["Masks", "Each target tinted in its colour"],
  blur: ["Blur", "Hides the targets, also while lost"],
  pixelate: ["Pixelate", "Hides the targets under large squares"],
  fill: ["Fill", "Hides the targets under a solid cover"],
  follow: ["Follow", "A 9:16 crop on the selected target"],
};

for (const group of ["formats", "effects"]) {
  for (const value of source[group]) {
    const [title, text] = DESCRIPTIONS[value] ?? [value, ""];
    const radio = element("input", { type: "radio", name: "product", value, checked: value === "csv" });
    byId(group).append(element("label", { className: "choice" }, radio, element("b", {}, title), element("span", {}, text)));
  }
}

const product = () => byId("products").querySelector("[name=product]:checked").value;

/** The export that this page asked for and has not yet downloaded. */
let awaited = null;
let refusal = "";

byId("export-start").onclick = async () => {
  try {
    await edited();
    ({ id: awaited } = await post("export", { product: product(), selected: state.selected, images: byId("images").checked }));
    refusal = "";
  } catch (error) {
    refusal = error.message;
  }
  paint();
};

byId("export-cancel").onclick = () => post("export/cancel");

function describe(job) {
  if (job.state === "waiting") return `Finishing the tracking first: ${percent(state.work.share)}`;
  if (job.state === "running") return `Writing ${job.file}: ${percent(job.share)}`;
  return { done: "Ready:", failed: "Nothing was exported.", cancelled: "Cancelled." }[job.state];
}

function paint() {
  const { job } = state;
  const busy = ["waiting", "running"].includes(job?.state);
  // A file made before the last edit is no longer on offer.
  const current = busy || job?.revision === state.revision || job?.id === awaited;
  const ready = current && job.state === "done";
  byId("formats").disabled = byId("effects").disabled = byId("export-start").disabled = busy;
  byId("images").disabled = product() === "csv" || source.effects.includes(product());
  byId("export-cancel").hidden = byId("export-progress").hidden = !busy;
  if (busy) byId("export-progress").value = job.state === "waiting" ? state.work.share : job.share;
  const writing = job?.state === "running";
  Object.assign(byId("export-share"), { hidden: !writing, textContent: writing ? percent(job.share) : "" });
  byId("export-text").textContent = current ? describe(job) : "";
  const notes = refusal || (current ? job.notes.join("\n") : "");
  Object.assign(byId("export-notes"), { textContent: notes, hidden: !notes });
  byId("export-notes").classList.toggle("error", Boolean(refusal) || job?.state === "failed");
  byId("export-link").hidden = !ready;
  if (ready) Object.assign(byId("export-link"), { href: `api/export/${job.id}`, textContent: job.file });
  if (job?.id !== awaited || busy) return;
  awaited = null;
  if (ready) byId("export-link").click();
  // Notes and failures must be read, even if the dialog was closed meanwhile.
  if (job.notes.length && !byId("export").open) byId("export").showModal();
}

byId("products").onchange = paint;
onChange(paint);
