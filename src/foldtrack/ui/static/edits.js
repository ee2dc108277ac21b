// Sends edits to the server, which saves each before it answers.

import { post } from "./api.js";
import { toast } from "./dom.js";
import { state, targetWithId, update } from "./state.js";
import { revisionArrived } from "./tracks.js";

let queue = Promise.resolve();

/** Waits for every edit so far. */
export const edited = () => queue;

/**
 * Makes an edit after those before it, to the target with this `id`, whatever they have renamed it to.
 * Gives the name and frame that it touched, or null if it was refused.
 */
export function edit(kind, { id = null, ...details } = {}) {
  queue = queue.then(async () => {
    try {
      if (id !== null && !targetWithId(id)) throw new Error("that target has been deleted");
      const touched = await post(`edits/${kind}`, { name: targetWithId(id)?.name, ...details });
      await revisionArrived(touched.revision);
      if (touched.copy) toast(`The box file as it was is kept as ${touched.copy}.`);
      else if (touched.reloaded) toast("Another program changed the box file, so it was loaded again.");
      return touched;
    } catch (error) {
      toast(`Not changed: ${error.message}`, { error: true });
      return null;
    }
  });
  return queue;
}

export const editKeyframes = (id, frame, { boxes, removed, nudge }) => edit("keyframes", { id, frame, boxes, removed, nudge });

/** Selects the target that an edit touched. */
export function selectTouched(touched) {
  const target = state.targets.find(({ name }) => name === touched?.name);
  if (target) update({ selected: target.id });
}
