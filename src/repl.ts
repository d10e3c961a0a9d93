import { done } from "./chat/context.js";
import type { Line, OpenSession } from "./session.js";

/** Runs lines in order until they end or one asks to exit. Gives the outcome of the last. */
export async function runRepl(opened: OpenSession, lines: AsyncIterable<Line> | Line[], beforeLine?: () => void) {
  let outcome = done();
  for await (const line of lines) {
    if (!line.text.trim()) continue;
    // Output that nobody reads must not pile up, nor be paid for.
    await opened.ctx.session.waitForReader(line.signal ?? opened.ctx.signal);
    beforeLine?.();
    outcome = await opened.run(line);
    if (opened.wantsExit || opened.ctx.signal.aborted) break;
  }
  return outcome;
}
