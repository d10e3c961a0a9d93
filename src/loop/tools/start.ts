import type { Context } from "../../chat/context.js";
import { approve } from "../../chat/tools/approval.js";
import type { LoopSpec } from "../../events/loop-config.js";
import { MINUTE, parseDuration, SECOND } from "../../system/time/duration.js";
import { type Plan, planLoop } from "../core/plan.js";
import { formatLoopArgs } from "../parse/format.js";
import { checkFollowed, checkQuotes, parseRegex } from "../parse/options.js";
import { commandsOf, DEFAULT_COUNT, loopSpec } from "../parse/spec.js";
import { MIN_SECONDS, type StartArgs } from "./start-args.js";

const DEFAULT_SECONDS = 300;

/** Plans the loop that the model asks for, and returns if the user approves it. Errors are worded for the model. */
export async function planWithApproval(ctx: Context, args: StartArgs): Promise<Plan> {
  const spec = await specOf(args);
  spec.line = `/loop ${formatLoopArgs(spec)}`;
  const plan = await planLoop(ctx, spec, "model");
  if (plan.schedule.minGapMs < MIN_SECONDS * SECOND)
    throw new Error(`the cron must leave ${MIN_SECONDS}s between runs`);
  await approve(ctx, {
    heading: ctx.session.wording.wantsLoop,
    subject: spec.line,
    command: "loop_start",
    rule: { text: "loop_start", exact: false },
    alsoRuns: commandsOf(spec),
    grants: spec.allow,
  });
  ctx.signal.throwIfAborted();
  // A plan's clock runs from when it is made, so a loop that starts now would have missed ticks during the question.
  return spec.at ? plan : planLoop(ctx, spec, "model");
}

/** Builds the spec that the same loop would have if it were typed, except that its prompt is never a command. */
async function specOf(args: StartArgs): Promise<LoopSpec> {
  const { watch, follow, ignore = "noise", until, fail_on: failOn, confirm = 1, allow = [] } = args;
  const looks = Boolean(watch || follow);
  return loopSpec({
    ...(await timingOf(args, looks)),
    body: args.prompt.trim(),
    background: true,
    watch: watch ? [checkQuotes(watch.trim())] : [],
    follow: follow && checkFollowed(follow.trim()),
    ignoreNoise: looks && ignore === "noise",
    ignoreDrift: looks && ignore === "drift",
    until: until ? parseRegex(until, "until", "m") : undefined,
    untilTrue: args.until_true?.trim(),
    failOn: failOn ? parseRegex(failOn, "fail_on", "m") : undefined,
    confirm: confirm > 1 ? confirm : undefined,
    // A model that gives both means "notify, but only if".
    notify: Boolean(args.notify) && !args.notify_if,
    notifyIf: args.notify_if?.trim(),
    allow: allow.map((rule) => rule.trim()).filter(Boolean),
  });
}

async function timingOf(args: StartArgs, looks: boolean): Promise<Partial<LoopSpec>> {
  const { interval_seconds: seconds, cron, at, count } = args;
  if (cron && seconds) throw new Error("give interval_seconds or cron, not both");
  if (seconds && count === 1 && !at) {
    throw new Error(`that would run once, and now. To run once later, give only at, like "in ${seconds} seconds"`);
  }
  const forMs = args.for ? await lengthOf(args.for.trim(), at) : undefined;
  if (at && !seconds && !cron) return { at, count, forMs };

  const defaultSeconds = looks ? MIN_SECONDS : DEFAULT_SECONDS;
  const intervalMs = cron ? undefined : (seconds ?? defaultSeconds) * SECOND;
  const needsCount = !looks && forMs === undefined;
  return { intervalMs, cron, at, forMs, count: count ?? (needsCount ? DEFAULT_COUNT : undefined) };
}

/** Reads `for`. It may name its end, because a chat's model is not told the time. */
async function lengthOf(text: string, at: string | undefined): Promise<number> {
  const [, endText] = /^until\s+(.+)/i.exec(text) ?? [];
  if (!endText) return parseDuration(text, "for");

  const { momentOf, parseMoment } = await import("../parse/moment.js");
  const start = at ? parseMoment(at) : new Date();
  const end = momentOf(endText, start);
  const isValid = end !== undefined && end > start;
  if (!isValid) throw new Error(`invalid for "${text}": write it like 12h, or name a later time, like "until 7am"`);
  const minutes = Math.ceil((end.getTime() - start.getTime()) / MINUTE);
  return parseDuration(`${minutes}m`, "for");
}
