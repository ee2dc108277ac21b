// Tints the pixels that are each target's, while masks are turned on.

import { post } from "./api.js";
import { blankCanvas, byId, latestOnly, toast } from "./dom.js";
import { onChange, state, update } from "./state.js";
import { sighting } from "./tracks.js";
import { toStage } from "./view.js";

let found = { key: null, outlines: [] };

const fetchOutlines = latestOnly(async (key) => {
  const [frame, ...boxes] = JSON.parse(key);
  try {
    found = { key, outlines: await post(`masks/${frame}`, boxes) };
    update();
  } catch (error) {
    toast(error.message, { error: true });
    update({ showMasks: false });
  }
});

onChange(() => {
  byId("masks").hidden = !(state.showMasks && state.shown);
  if (byId("masks").hidden) return;
  const { frame } = state.shown;
  const present = state.targets.map((target) => ({ ...target, ...sighting(target, frame) })).filter(({ visible }) => visible);
  const key = JSON.stringify([frame, ...present.map(({ box, angle }) => ({ box, angle }))]);
  const { context } = blankCanvas(byId("masks"));
  if (found.key !== key) return fetchOutlines(key);
  context.globalAlpha = 0.45;
  found.outlines.forEach((polygons, place) => {
    const path = polygons.map((points) => `M${points.map((point) => toStage([...point, 0, 0]).slice(0, 2)).join("L")}z`);
    context.fillStyle = present[place].colour;
    context.fill(new Path2D(path.join("")));
  });
});
