// One frame of the video to be, in the export dialog.

import { send } from "./api.js";
import { byId, latestOnly } from "./dom.js";
import { source, state } from "./state.js";

const [canvas, slider] = [byId("preview-picture"), byId("preview-frame")];
let wanted;

const fetchPreview = latestOnly(async (key) => {
  const [frame, order] = JSON.parse(key);
  let [bitmap, caption] = [null, `Frame ${frame}${state.work.state === "idle" ? "" : ", as tracked so far"}`];
  try {
    bitmap = await createImageBitmap(await (await send(`previews/${frame}`, order)).blob());
  } catch (error) {
    caption = error.message;
  }
  if (key !== wanted) return;
  Object.assign(canvas, { width: bitmap?.width ?? 1, height: bitmap?.height ?? 1 });
  if (bitmap) canvas.getContext("2d").drawImage(bitmap, 0, 0);
  canvas.classList.remove("stale");
  byId("preview-text").textContent = caption;
});

export function resetPreview() {
  Object.assign(slider, { max: state.frameCount - 1, value: state.wanted });
}

export function paintPreview(order) {
  byId("preview").hidden = !source.effects.includes(order.product);
  const key = JSON.stringify([Number(slider.value), order, state.revision, state.work.state]);
  if (byId("preview").hidden || key === wanted) return;
  wanted = key;
  canvas.classList.add("stale");
  fetchPreview(key);
}
