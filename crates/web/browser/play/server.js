// The one call that the playground makes.

/** @import { Edit, Played, Problem } from "#browser/data.js" */

/**
 * @param {{ script: string, challenge?: string, edit?: Edit }} request
 * @returns {Promise<{ played: Played } | { problem: Problem }>}
 */
export async function simulate(request) {
  /** @type {(message: string, help: string | null) => { problem: Problem }} */
  const failure = (message, help) => ({
    problem: { message, help, script: null, line: null, span: null },
  });
  try {
    const response = await fetch("/run", { method: "POST", body: JSON.stringify(request) });
    return response.ok ? await response.json() : failure(await response.text(), null);
  } catch {
    return failure("the simulator does not answer", "is `quorumlab play` still running?");
  }
}
