import { addUsage, NO_USAGE } from "../../chat/usage.js";
import { latestStanding } from "../../loop/history/history.js";
import { currentOf } from "../../loop/journal/outages.js";
import { type SavedLoop, savedLoopsIn } from "../../loop/state/saved-loops.js";
import { describeSavedLoop } from "../../messages/status.js";
import type { CommandContext } from "../command.js";

export type ListedSavedLoop = SavedLoop & { id: number; describe(inFull?: boolean): string };

/** Lists the loops in the --state folder that this session has not started, and gives each an id. */
export function listSavedLoops(ctx: CommandContext, dir: string): ListedSavedLoop[] {
  const { loops, session } = ctx;
  const ownKeys = [...loops.live(), ...loops.ended()].map(({ persistence }) => persistence?.key);
  const others = savedLoopsIn(ctx, dir).filter(({ key }) => !ownKeys.includes(key));
  return others.map((savedLoop) => {
    const { key, saved, isRunning } = savedLoop;
    const { name, commands, prompt, history, run } = saved;
    const id = loops.idOfSavedLoop(key);
    const usage = saved.callsModel ? addUsage(addUsage(saved.spent, run.usage), run.inFlight ?? NO_USAGE) : undefined;
    const latest = latestStanding(history);
    const failingSince = currentOf(saved.observed.outages?.all)?.since;
    const facts = {
      id,
      name,
      isRunning,
      why: run.ending?.why,
      failingSince,
      commands,
      prompt,
      history,
      latest,
      usage,
    };
    const describe = (inFull = false) => describeSavedLoop(session.wording, facts, inFull ? saved.line : undefined);
    return { ...savedLoop, id, describe };
  });
}
