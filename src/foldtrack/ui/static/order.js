// The export dialog's choices: a product, and the options that apply to it.

import { request } from "./api.js";
import { byId, element } from "./dom.js";
import { selectedTarget, source, state } from "./state.js";

const HIDES = "the targets that you boxed. Nothing else is hidden, nor the sound.";
const DESCRIPTIONS = {
  csv: ["Track file", "CSV with each box, its time, state and confidence."],
  motion: ["Measurements", "CSV with position, velocity and acceleration, in the units set under Measure."],
  mot: ["MOTChallenge", "One text file, for tracking benchmarks."],
  cvat: ["CVAT", "XML for video, to go on annotating."],
  coco: ["COCO", "JSON, to train a detector."],
  yolo: ["YOLO", "A zip with a label file for each frame."],
  davis: ["DAVIS", "A zip with a mask image for each frame."],
  mlt: ["Kdenlive, Shotcut", "An MLT project with the path as keyframes."],
  aftereffects: ["After Effects", "Keyframes as text, to paste on a layer."],
  boxes: ["Boxes", "Each target outlined and named."],
  masks: ["Masks", "Each target tinted in its colour."],
  blur: ["Blur", `Blurs ${HIDES}`],
  pixelate: ["Pixelate", `Pixelates ${HIDES}`],
  fill: ["Fill", `Blacks out ${HIDES}`],
  follow: ["Follow", "A crop that moves with the target."],
  stabilise: ["Stabilise", "Holds the target still, and crops away the borders."],
  pin: ["Pin", "Carries a text or an image with the target."],
};

const form = byId("order");
const options = [...form.querySelectorAll("[data-for]")];

for (const group of ["formats", "effects"]) {
  for (const value of source[group]) {
    const radio = element("input", { type: "radio", name: "product", value, checked: value === "csv" });
    byId(group).append(element("label", { className: "choice" }, radio, element("b", {}, DESCRIPTIONS[value]?.[0] ?? value)));
  }
}

const applies = (option) => option.dataset.for.split(" ").includes(form.product.value);

/** The server's number for the image to pin. */
let sticker = null;

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "file") return sticker;
  if (field.value === "") return null;
  if (field.name === "margin") return Number(field.value) / 100;
  return field.type === "number" || field.name === "aspect" ? Number(field.value) : field.value;
}

/** As the server repeats it, so that a job can be told to be of these very choices. */
export function order() {
  const chosen = { ...source.defaults, product: form.product.value };
  for (const { control } of options.filter(applies)) chosen[control.name] = valueOf(control) ?? chosen[control.name];
  return chosen;
}

export function paintChoices(frozen) {
  for (const fieldset of form.querySelectorAll("fieldset")) fieldset.disabled = frozen;
  for (const option of options) option.hidden = !applies(option);
  byId("description").textContent = DESCRIPTIONS[form.product.value]?.[1] ?? "";
}

export function offerTargets() {
  const names = state.targets.map(({ name }) => new Option(name, name));
  form.elements.target.replaceChildren(...names, ...(names.length > 1 ? [new Option("All targets", "")] : []));
  form.elements.target.value = (selectedTarget() ?? state.targets[0]).name;
}

/** A pin is a text or an image, so giving one drops the other. */
export async function takeChange({ target: field }) {
  if (field.name === "text") [sticker, form.elements.image.value] = [null, ""];
  if (field.name !== "image") return;
  [sticker, form.elements.text.value] = [null, ""];
  if (field.files.length) sticker = await (await request("sticker", { method: "POST", body: field.files[0] })).json();
}

form.onsubmit = (event) => event.preventDefault();
