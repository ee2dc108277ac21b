// Starts the page, and ties its buttons and keys to the commands.

import { commands } from "./commands.js";
import { byId, clearToast, element, setIcon, toast } from "./dom.js";
import { edit } from "./edits.js";
import "./masks.js";
import "./panels.js";
import { seek } from "./player.js";
import { frameRange } from "./spells.js";
import "./stage.js";
import { onChange, state, update } from "./state.js";
import { listen } from "./tracks.js";

const KEY_NAMES = {
  " ": "Space",
  "=": "+",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Backspace: "Del",
  Delete: "Del",
  Escape: "Esc",
};

function keyName({ key, ctrlKey, metaKey, shiftKey }) {
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  // Keyboards differ in which signs need Shift.
  const shifted = shiftKey && !"+-?".includes(name);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${name}`;
}

const forPlatform = (key) => (navigator.platform.startsWith("Mac") ? key.replace("Ctrl", "⌘") : key);
const available = ({ enabled, shown }) => Boolean(!enabled || enabled()) && (!shown || shown());

async function run(command, repeated) {
  if ((repeated && !command.repeats) || !available(command)) return;
  try {
    clearToast();
    await command.run();
  } catch (error) {
    toast(error.message, { error: true });
  }
}

addEventListener("keydown", (event) => {
  const name = keyName(event);
  if (event.altKey || event.target.matches("input, select") || document.querySelector("dialog[open]")) return;
  if (name === "Space" && event.target.matches("button")) return;
  const command = Object.values(commands).find(({ key, also }) => key === name || also === name);
  if (!command) return;
  event.preventDefault();
  run(command, event.repeat);
});

for (const part of ["stage", "timeline"]) byId(part).addEventListener("pointerdown", clearToast);

// Someone who comes back from another program may have changed the box file with it.
addEventListener("focus", () => edit("refresh"));

// A clicked button gives up the focus, or Space would press it again instead of playing.
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur(), { capture: true });

for (const button of document.querySelectorAll("[data-icon]")) setIcon(button, button.dataset.icon);

for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();

/** Names the frames that a button would remove, and marks them on the timeline while it is pointed at. */
function showRemoval(button, { plan, applies }) {
  button.onpointerenter = () => update({ marked: plan });
  button.onpointerleave = () => update({ marked: null });
  onChange(() => {
    const planned = plan();
    const obstacle = state.work.state === "idle" ? "would leave no box" : "waits for the tracking";
    button.querySelector("small").textContent = planned ? `removes ${frameRange(planned)}` : applies() ? obstacle : "";
  });
}

for (const button of document.querySelectorAll("[data-command]")) {
  const command = commands[button.dataset.command];
  const { label = "", key, shown, pressed, plan } = command;
  button.title = key ? `${label} (${forPlatform(key)})` : label;
  if (!button.textContent) button.ariaLabel = label;
  else if (key && button.closest("aside, #transport, #timeline")) button.append(element("kbd", {}, key.replace("Shift+", "⇧")));
  button.onclick = ({ detail }) => run(command, detail > 1);
  if (plan) showRemoval(button, command);
  onChange(() => {
    button.disabled = !available(command);
    if (shown) button.hidden = !shown();
    if (pressed) button.ariaPressed = pressed();
  });
}

byId("shortcuts").prepend(
  ...Object.values(commands)
    .filter(({ label, key }) => label && key)
    .map(({ label, key, listedAs = key }) =>
      element("div", {}, element("dt", {}, label), element("dd", {}, element("kbd", {}, forPlatform(listedAs)))),
    ),
);

// The frame is kept in the address, so that a reload comes back to it.
let remembering;
onChange(() => {
  clearTimeout(remembering);
  remembering = setTimeout(() => history.replaceState(null, "", `#${state.wanted}`), 200);
});

listen((connected) => {
  if (connected) return byId("offline").close();
  update({ playing: false });
  if (!byId("offline").open) byId("offline").showModal();
});
seek(Number(location.hash.slice(1)) || 0);
