// Sends edits to the server, which saves each before it answers.

import { post } from "./api.js";
import { toast } from "./dom.js";
import { state, update } from "./state.js";
import { revisionArrived } from "./tracks.js";

let queue = Promise.resolve();

/** Waits for every edit so far. */
export const edited = () => queue;

/** Makes an edit after those before it. Gives the target and frame that it touched, or null if refused. */
export function edit(kind, details) {
  queue = queue.then(async () => {
    try {
      const touched = await post(`edits/${kind}`, details);
      await revisionArrived(touched.revision);
      if (state.targets.some(({ name }) => name === touched.name)) update({ selected: touched.name });
      if (touched.copy) toast(`The box file as it was is kept as ${touched.copy}.`);
      return touched;
    } catch (error) {
      toast(`Not changed: ${error.message}`, { error: true });
      return null;
    }
  });
  return queue;
}
