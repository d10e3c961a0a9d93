import { createContext, Script } from "node:vm";
import { Failure } from "./failure.js";

const LIMIT_MS = 500;
const callWork = new Script("work()");
// Holds a value only during one synchronous call. A new context for each would cost a millisecond.
let sandbox: { work?: () => unknown } | undefined;

/** Runs synchronous regex work under a time limit: a vm timeout is what can interrupt backtracking. */
export function boundedMatch<T>(option: string, work: () => T): T {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return callWork.runInContext(sandbox, { timeout: LIMIT_MS }) as T;
  } catch {
    throw new Failure("other", `the ${option} pattern took too long (over ${LIMIT_MS}ms) on this output; simplify it`);
  } finally {
    sandbox.work = undefined;
  }
}
