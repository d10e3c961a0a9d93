import { createContext, Script } from "node:vm";
import { Failure } from "../failure.js";

const MS_PER_MIB = 500;
const callWork = new Script("work()");
// One sandbox is reused, because a new context costs a millisecond. It holds `work` only during one synchronous call.
let sandbox: { work?: () => unknown } | undefined;

/** Runs regex matching under a time limit. It uses a vm timeout, because nothing else can interrupt backtracking. */
export function boundedMatch<T>(option: string, textLength: number, work: () => T): T {
  const timeout = MS_PER_MIB * Math.max(1, Math.round(textLength / 2 ** 20));
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return callWork.runInContext(sandbox, { timeout }) as T;
  } catch {
    throw new Failure("other", `the ${option} pattern took too long (over ${timeout}ms) on this output; simplify it`);
  } finally {
    sandbox.work = undefined;
  }
}
