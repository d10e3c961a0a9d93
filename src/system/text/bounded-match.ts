import { createContext, Script } from "node:vm";
import { Failure } from "../failure.js";
import { asObject } from "../json.js";

const MS_PER_MIB = 500;
/** A try that timed out has had its time if the process ran for this share of the limit. */
const FAIR_SHARE = 0.8;
const callWork = new Script("work()");
// One sandbox is reused, because a new context costs a millisecond. It holds `work` only during one synchronous call.
let sandbox: { work?: () => unknown } | undefined;

/**
 * Runs regex matching under a time limit. It uses a vm timeout, because nothing else can interrupt backtracking. That
 * also counts the time for which the process was suspended or starved, so `work` may be called again.
 */
export function boundedMatch<T>(option: string, textLength: number, work: () => T): T {
  const limitMs = MS_PER_MIB * Math.max(1, Math.round(textLength / 2 ** 20));
  sandbox ??= createContext({});
  for (let timeout = limitMs; ; timeout *= 2) {
    const before = process.cpuUsage();
    sandbox.work = work;
    try {
      return callWork.runInContext(sandbox, { timeout }) as T;
    } catch (error) {
      const ranMs = process.cpuUsage(before).user / 1000;
      const wasHeldUp = asObject(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" && ranMs < FAIR_SHARE * limitMs;
      if (!wasHeldUp) throw tooSlow(option, limitMs);
    } finally {
      sandbox.work = undefined;
    }
  }
}

const tooSlow = (option: string, limitMs: number) =>
  new Failure("other", `the ${option} pattern took too long (over ${limitMs}ms) on this output; simplify it`);
