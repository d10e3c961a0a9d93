import { addUsage, NO_USAGE } from "../../chat/usage.js";
import { type Remembered, rememberedIn } from "../../loop/state/remembered.js";
import { describeSavedLoop } from "../../messages/status.js";
import type { CommandContext } from "../command.js";

export type Listed = Remembered & { id: number; describe(inFull?: boolean): string };

/** The loops in --state's folder that this session has not started. They get ids as its own do. */
export function listRemembered(ctx: CommandContext, dir: string): Listed[] {
  const { loops, session } = ctx;
  const ownKeys = [...loops.live(), ...loops.ended()].map(({ memory }) => memory?.key);
  const others = rememberedIn(ctx, dir).filter(({ key }) => !ownKeys.includes(key));
  return others.map((remembered) => {
    const { key, saved, isRunning } = remembered;
    const { commands, prompt, history, run } = saved;
    const id = loops.idOfSavedLoop(key);
    const usage = saved.callsModel ? addUsage(addUsage(saved.spent, run.usage), run.inFlight ?? NO_USAGE) : undefined;
    const facts = { id, isRunning, why: run.ending?.why, commands, prompt, history, usage };
    const describe = (inFull = false) => describeSavedLoop(session.wording, facts, inFull ? saved.line : undefined);
    return { ...remembered, id, describe };
  });
}
