import type { Context } from "../chat/context.js";
import type { Outcome } from "../chat/events.js";
import type { Launchers } from "./launch/registry.js";
import type { LoopRegistry } from "./loops.js";

export interface LoopContext extends Context {
  loops: LoopRegistry;
  launchers: Launchers;
  /** Runs a line as if typed. */
  dispatch(ctx: LoopContext, line: string): Promise<Outcome>;
}
