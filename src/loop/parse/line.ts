import type { LoopSpec } from "../../events/loop-config.js";
import { tagErrors, usageError } from "../../system/failure.js";
import { commandOf, unquote } from "../../system/text/words.js";
import { MINUTE } from "../../system/time/duration.js";
import { endsInInterval, leadingInterval, trailingInterval } from "./interval.js";
import { refuseMissingInterval } from "./missing-interval.js";
import { END_OF_OPTIONS, startsWithOption, takeOption } from "./options.js";
import { isWatch, loopSpec } from "./spec.js";
import { trailingOptionsOf } from "./trailing-options.js";

export const BACKGROUND_INTERVAL_MS = 10 * MINUTE;

/** Reads what follows `/loop`. Throws a usage error that names the bad value. */
export function parseLoopArgs(args: string): LoopSpec {
  const { spec, body, isVerbatim } = parseHead(args);
  spec.body = body.trimEnd();
  if (spec.cron !== undefined && spec.intervalMs !== undefined)
    throw usageError("give an interval or --cron, not both");
  const head = args.slice(0, args.length - body.length);
  if (!isVerbatim) refuseTrailingOptions(head, spec.body, "");
  if (spec.cron === undefined && spec.intervalMs === undefined) findInterval(spec, isVerbatim);
  if (!isVerbatim) refuseTrailingOptions(head, spec.body, body.trimEnd().slice(spec.body.length));
  if (commandOf(unquote(spec.body))) spec.body = unquote(spec.body);
  spec.isCommand = commandOf(spec.body) !== undefined;
  spec.body = spec.body.replace(/^\n+/, "");
  if (!spec.body && !isWatch(spec)) throw usageError("no prompt or /command to repeat", "body");
  return spec;
}

/** Options after a prompt would go to the model as text, and limit nothing. `interval` is what follows the prompt. */
function refuseTrailingOptions(head: string, prompt: string, interval: string): void {
  const options = commandOf(unquote(prompt)) ? "" : trailingOptionsOf(prompt);
  if (!options) return;
  const line = `/loop ${head.trimStart()}${options} ${prompt.slice(0, -options.length).trimEnd()}${interval}`;
  throw usageError(`options go before the prompt: ${line}\nTo send them as text, put -- before the prompt.`, "body");
}

/**
 * Finds the interval of a line that does not start with one: at its end, or the default. With --at there may be none.
 */
function findInterval(spec: LoopSpec, isVerbatim: boolean): void {
  const trailing = trailingInterval(spec.body);
  if (!trailing && spec.at) return;
  const isSurelyPrompt = spec.background && isVerbatim;
  if (!trailing && !isSurelyPrompt) tagErrors("interval", () => refuseMissingInterval(spec));
  spec.intervalMs = trailing?.ms ?? BACKGROUND_INTERVAL_MS;
  spec.slowestMs = trailing?.slowestMs;
  spec.body = trailing?.rest ?? spec.body;
}

/** Reads the interval and the options, which end at the first other word, at `--`, or at a line break. */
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
    const hasInterval = spec.intervalMs !== undefined;
    const interval = hasInterval ? undefined : tagErrors("interval", () => intervalUnlessProse(rest, spec));
    if (!interval) return { spec, body: rest, isVerbatim: false };
    spec.intervalMs = interval.ms;
    spec.slowestMs = interval.slowestMs;
    rest = interval.rest;
  }
}

// Reads a leading interval, unless the schedule is given elsewhere: in `2fa status every 5m`, `2fa` is part of the
// prompt.
function intervalUnlessProse(text: string, spec: LoopSpec) {
  try {
    const interval = leadingInterval(text);
    const isRangeInProse = interval?.slowestMs && (spec.cron !== undefined || endsInInterval(text));
    return isRangeInProse ? undefined : interval;
  } catch (error) {
    if (spec.cron !== undefined || trailingInterval(text)) return undefined;
    throw error;
  }
}
