// What to look at before a download: frames that may be wrong, each a link, and the classes that names make.

import { byId, element } from "./dom.js";
import { visit } from "./review.js";
import { DOUBTS, frameRange, spells, worstFirst, worstFrame } from "./spells.js";
import { source, state } from "./state.js";
import { version } from "./tracks.js";

const WITH_CLASSES = ["mot", "cvat", "coco", "yolo"];
const WORDS = {
  unproven: "may be another object",
  doubtful: "is doubtful",
  lost: "is lost",
  away: "seems to be out of the picture",
  gone: "is marked as gone",
};

function consequence({ kind }, { lost }) {
  if (kind === "away" || kind === "gone") return ", and is not covered";
  if (kind === "doubtful") return "";
  return lost === "whole" ? ", so the whole picture is hidden" : ", so the cover is a guess";
}

function item(spell, order, hiding) {
  const link = element("a", { href: `#${worstFrame(spell)}` }, frameRange(spell));
  link.onclick = (event) => {
    event.preventDefault();
    byId("export").close();
    visit(spell.target, worstFrame(spell));
  };
  const words = ` ${WORDS[spell.kind]}${hiding ? consequence(spell, order) : ""}`;
  return element("li", {}, link, element("span", {}, element("b", {}, spell.target.name), words));
}

function heading(count, hiding) {
  const found = count ? `To check, the worst first (${count}).` : "No frame is doubtful.";
  if (state.work.state !== "idle") return `The tracking is not finished, so there may be more to check.${count ? ` ${found}` : ""}`;
  return hiding ? `${found} A tracker can be sure and wrong: watch the result.` : found;
}

function paintClasses({ product }) {
  const classes = new Map();
  for (const target of state.targets) classes.set(target.class, [...(classes.get(target.class) ?? []), target.name]);
  const listed = [...classes].map(([name, members]) => `${name} (${members.join(", ")})`).join("; ");
  byId("classes").hidden = !WITH_CLASSES.includes(product);
  byId("classes").textContent = `A name less its last number is the class. Classes: ${listed}.`;
}

let painted;

export function paintConcerns(order) {
  const wanted = [version, order.product, order.target, order.lost].join();
  if (wanted === painted) return;
  painted = wanted;
  const hiding = source.hiding.includes(order.product);
  const targets = state.targets.filter(({ name }) => order.target === null || name === order.target);
  const found = worstFirst(targets.flatMap((target) => spells(target, hiding ? Object.keys(WORDS) : DOUBTS)));
  byId("concerns-title").textContent = heading(found.length, hiding);
  byId("concerns").replaceChildren(...found.map((spell) => item(spell, order, hiding)));
  paintClasses(order);
}
