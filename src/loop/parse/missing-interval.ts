import type { LoopSpec } from "../../events/loop-config.js";
import { FailureWithUsage, usageError } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import { didYouMean, withinEdits } from "../../system/text/suggest.js";
import { looksLikeMistypedInterval } from "./interval.js";

/** The subcommands that never start a prompt. `run` is not one of them, because `/loop --bg run tests` is a prompt. */
const NEVER_PROMPTS = ["status", "stop", "pause", "resume"] as const;
export const SUBCOMMANDS = [...NEVER_PROMPTS, "run", "save", "load"] as const;
const USAGE = `/loop INTERVAL [--count N] PROMPT|/COMMAND
       /loop --bg [INTERVAL] PROMPT|/COMMAND   (in the background; 10m by default)
       /loop status|stop|pause|resume [ID]     (more: /help loop)`;

/** Throws for a line with no interval, unless it is a background loop whose first word does not look like a mistake. */
export function refuseMissingInterval({ body, background }: LoopSpec): void {
  const words = body.trim().split(/\s+/, 3);
  const first = oneLine(words[0] ?? "", 40);
  const hint = first && subcommandHint(first.toLowerCase(), words.length, background);
  if (background) {
    const advice = "If it starts the prompt, put an interval or -- before it.";
    if (hint) throw usageError(`"${first}" looks like a subcommand.${hint} ${advice}`);
    if (looksLikeMistypedInterval(body)) throw usageError(`invalid interval "${first}". ${advice}`);
    return;
  }
  if (!first) throw new FailureWithUsage("loop: an interval and a prompt or /command are needed", USAGE);
  const problem = `invalid interval "${first}": start with one, like 30s or 5m.`;
  throw hint ? usageError(problem + hint) : new FailureWithUsage(`loop: ${problem}`, USAGE);
}

function subcommandHint(word: string, wordCount: number, background: boolean): string {
  const candidates = background ? NEVER_PROMPTS : SUBCOMMANDS;
  const near = candidates.find((name) => name[0] === word[0] && withinEdits(word, name, 1));
  const meant = word === "list" && wordCount === 1 ? "status" : near;
  const isProse = meant === word && wordCount >= 3;
  return meant && !isProse ? didYouMean(meant, SUBCOMMANDS, "/loop ") : "";
}
