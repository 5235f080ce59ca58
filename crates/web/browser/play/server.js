// The one call that the playground makes.

/** @import { Problem, Replay } from "#browser/data.js" */

/**
 * @param {string} script
 * @returns {Promise<{ replay: Replay } | { problem: Problem }>}
 */
export async function simulate(script) {
  /** @type {(message: string, help: string | null) => { problem: Problem }} */
  const failure = (message, help) => ({ problem: { message, help, line: null, span: null } });
  try {
    const response = await fetch("/run", { method: "POST", body: script });
    return response.ok ? await response.json() : failure(await response.text(), null);
  } catch {
    return failure("the simulator does not answer", "is `quorumlab play` still running?");
  }
}
