import type { Outcome } from "../chat/events.js";
import { Scope } from "../system/scope.js";
import { interruption, outOfTime, reasonToStop } from "./endings.js";
import { runLoopIteration } from "./iteration.js";
import type { Ending, Loop } from "./loop.js";
import { reportEnding, reportTick } from "./report.js";
import { sleepUntilDue } from "./wait.js";

/** The one orchestrator. A blocking loop awaits it; a background loop is the same call, not awaited. */
export function runLoop(loop: Loop, cancel?: AbortSignal): Promise<Outcome> {
  const scope = new Scope(cancel);
  loop.controller = scope;
  loop.state = "waiting";
  loop.finished = scope.run(async (signal) => reportEnding(loop, await iterate(loop, signal)));
  return loop.finished;
}

async function iterate(loop: Loop, signal: AbortSignal): Promise<Ending> {
  for (;;) {
    await sleepUntilDue(loop, signal);
    const tooLate = interruption(signal) ?? outOfTime(loop);
    if (tooLate) return tooLate;

    const tick = await runLoopIteration({ ...loop.ctx, signal }, loop);
    const ending = reasonToStop(loop, tick, signal);
    reportTick(loop, tick, ending);
    if (ending) return ending;
  }
}
