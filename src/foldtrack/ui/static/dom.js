// Small helpers for the document. Text only ever goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const percent = (share) => `${Math.floor(100 * share + 1e-6)}%`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setIcon(button, name) {
  if (!button.querySelector(".icon")) {
    const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.classList.add("icon");
    svg.append(use);
    button.prepend(svg);
  }
  const use = button.querySelector("use");
  // Setting it again would rebuild the icon under the pointer and swallow a click.
  if (use.getAttribute("href") !== `#i-${name}`) use.setAttribute("href", `#i-${name}`);
}

/** A cleared context for the canvas, in CSS pixels and sharp on dense screens. */
export function blankCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

/** Follows the pointer from a press until it is let go. Escape abandons the drag. */
export function drag(surface, press, move, end = () => {}) {
  const listening = new AbortController();
  const { signal } = listening;
  const finish = (completed) => {
    listening.abort();
    end(completed);
  };
  surface.setPointerCapture(press.pointerId);
  surface.addEventListener("pointermove", move, { signal });
  surface.addEventListener("pointerup", () => finish(true), { signal });
  surface.addEventListener("pointercancel", () => finish(false), { signal });
  addEventListener("keydown", (event) => event.key === "Escape" && finish(false), { signal });
}

/** How far a wheel turned, in pixels whatever unit the browser reports. */
export const wheelPixels = (event, delta = event.deltaY) => delta * (event.deltaMode ? 30 : 1);

/** Fills a field, unless the person is typing in it. */
export function fill(field, value) {
  if (document.activeElement !== field) field.value = value;
}

/** Enter or leaving the field hands over its text; Escape puts the old text back. */
export function onEntry(field, entered) {
  let original;
  field.onfocus = () => {
    original = field.value;
    field.select();
  };
  field.onkeydown = ({ key }) => {
    if (key === "Escape") field.value = original;
    if (key === "Escape" || key === "Enter") field.blur();
  };
  field.onblur = () => field.value !== original && entered(field.value.trim());
}

/** Runs a task for one key at a time. Of the keys that are given meanwhile, only the last gets its turn. */
export function latestOnly(task) {
  let [running, wanted] = [null, null];
  return async (key) => {
    wanted = key;
    if (running !== null) return;
    while (running !== wanted) await task((running = wanted));
    running = null;
  };
}

let toastTimer;

export function clearToast() {
  byId("toast").hidden = true;
}

export function toast(text, { error = false } = {}) {
  const shown = Object.assign(byId("toast"), { textContent: text, hidden: false });
  shown.classList.toggle("error", error);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clearToast, error ? 8000 : 3500);
}
