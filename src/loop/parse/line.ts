import type { LoopSpec } from "../../events/terms.js";
import { concerning, Misuse, usageError } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import { didYouMean, withinEdits } from "../../system/text/suggest.js";
import { commandOf, unquote } from "../../system/text/words.js";
import { MINUTE } from "../../system/time/duration.js";
import { endsInInterval, leadingInterval, looksLikeMistypedInterval, trailingInterval } from "./interval.js";
import { END_OF_OPTIONS, startsWithOption, takeOption } from "./options.js";
import { loopSpec } from "./spec.js";

/** `/loop --bg stop 1` is surely a slip, but `/loop --bg run tests` is a prompt. */
const NEVER_PROMPTS = ["status", "stop", "pause", "resume"] as const;
export const SUBCOMMANDS = [...NEVER_PROMPTS, "run", "save", "load"] as const;
const USAGE = `/loop INTERVAL [--count N] PROMPT|/COMMAND
       /loop --bg [INTERVAL] PROMPT|/COMMAND   (in the background; 10m by default)
       /loop status|stop|pause|resume [ID]     (more: /help loop)`;
const BACKGROUND_INTERVAL_MS = 10 * MINUTE;

/** Reads what follows `/loop`. Throws a usage error that names the bad value. */
export function parseLoopArgs(args: string): LoopSpec {
  const { spec, body, isVerbatim } = parseHead(args);
  spec.body = body.trimEnd();
  if (spec.cron !== undefined && spec.intervalMs !== undefined)
    throw usageError("give an interval or --cron, not both");
  if (spec.cron === undefined && spec.intervalMs === undefined) {
    const trailing = trailingInterval(spec.body);
    if (!trailing && !(spec.background && isVerbatim)) concerning("interval", () => refuseMissingInterval(spec));
    spec.intervalMs = trailing?.ms ?? BACKGROUND_INTERVAL_MS;
    spec.slowestMs = trailing?.slowestMs;
    spec.body = trailing?.rest ?? spec.body;
  }
  if (commandOf(unquote(spec.body))) spec.body = unquote(spec.body);
  spec.isCommand = commandOf(spec.body) !== undefined;
  spec.body = spec.body.replace(/^\n+/, "");
  if (!spec.body && !spec.follow) throw usageError("no prompt or /command to repeat");
  return spec;
}

/** The interval and the options. They end at the first other word, at `--`, or with the first line. */
export function parseHead(args: string): { spec: LoopSpec; body: string; isVerbatim: boolean } {
  const spec = loopSpec();
  const seen = new Set<string>();
  const skipSpace = (text: string) => text.replace(/^[^\S\n]+/, "");
  for (let rest = skipSpace(args); ; rest = skipSpace(rest)) {
    if (END_OF_OPTIONS.test(rest)) return { spec, body: skipSpace(rest.replace(END_OF_OPTIONS, "")), isVerbatim: true };
    if (startsWithOption(rest)) {
      rest = takeOption(rest, spec, seen);
      continue;
    }
    const interval =
      spec.intervalMs === undefined ? concerning("interval", () => intervalUnlessProse(rest, spec)) : undefined;
    if (!interval) return { spec, body: rest, isVerbatim: false };
    [spec.intervalMs, spec.slowestMs] = [interval.ms, interval.slowestMs];
    rest = interval.rest;
  }
}

// In `2fa status every 5m`, the first word is prose because the schedule is elsewhere.
function intervalUnlessProse(text: string, spec: LoopSpec) {
  try {
    const interval = leadingInterval(text);
    return interval?.slowestMs && (spec.cron !== undefined || endsInInterval(text)) ? undefined : interval;
  } catch (error) {
    if (spec.cron !== undefined || trailingInterval(text)) return undefined;
    throw error;
  }
}

function refuseMissingInterval({ body, background }: LoopSpec): void {
  const words = body.trim().split(/\s+/, 3);
  const first = oneLine(words[0] ?? "", 40);
  if (!first) {
    if (background) return;
    throw new Misuse("loop: an interval and a prompt or /command are needed", USAGE);
  }
  const word = first.toLowerCase();
  const near = (background ? NEVER_PROMPTS : SUBCOMMANDS).find(
    (name) => name[0] === word[0] && withinEdits(word, name, 1),
  );
  const meant = word === "list" && words.length === 1 ? "status" : near;
  const hint = meant && (meant !== word || words.length < 3) ? didYouMean(meant, SUBCOMMANDS, "/loop ") : "";
  const problem = `invalid interval "${first}": start with one, like 30s or 5m.`;
  if (!background) throw hint ? usageError(problem + hint) : new Misuse(`loop: ${problem}`, USAGE);
  if (hint || looksLikeMistypedInterval(body)) {
    const what = hint ? `"${first}" looks like a subcommand.${hint}` : `invalid interval "${first}".`;
    throw usageError(`${what} If it starts the prompt, put an interval or -- before it.`);
  }
}
