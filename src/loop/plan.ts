import type { Context } from "../chat/context.js";
import type { BodyKind, LoopSpec, Terms } from "../events/terms.js";
import { usageError } from "../system/failure.js";
import { formatDuration, HOUR, SECOND } from "../system/time/duration.js";
import { commandBody, showBody } from "./body/command.js";
import { promptBody } from "./body/prompt.js";
import { DEFAULT_COUNT, isWatch, MOST_ITERATIONS } from "./parse/spec.js";
import type { Body, Observer, Plan, Schedule } from "./parts.js";
import { BackOffSchedule } from "./schedule/back-off.js";
import { IntervalSchedule } from "./schedule/interval.js";
import { ReadySchedule } from "./schedule/ready.js";

const PAID_FLOOR_MS = 10 * SECOND;
const FREE_TICKS_FOR_MS = 8 * HOUR;

/** The shortest time between two model calls of a loop. */
export const intervalFloorMs = ({ session }: Context, model?: string): number =>
  session.settings.minIntervalMs ?? (session.endpoint.isLocal(model ? { name: model } : undefined) ? 0 : PAID_FLOOR_MS);

/** Every loop passes through here, whoever starts it. It is checked, and its three parts are chosen. */
export async function planLoop(ctx: Context, spec: LoopSpec, kind: BodyKind, given: Partial<Plan> = {}): Promise<Plan> {
  const terms = withDefaults(spec, kind);
  const schedule = given.schedule ?? (await scheduleFor(terms));
  check(ctx, spec, kind, schedule);
  const floorMs = kind === "model" ? intervalFloorMs(ctx, spec.model) : 0;
  const observer = given.observer ?? (await observerFor(terms, schedule, floorMs));
  return { spec, terms, floorMs, schedule, observer, body: bodyFor(terms, observer) };
}

/** For a blocking loop that goes on where there is no prompt to hold. */
export function inBackground(plan: Plan): Plan {
  const { context } = plan.terms;
  const terms: Terms = { ...plan.terms, background: true, context: context === "chat" ? "last" : context };
  return { ...plan, terms, body: bodyFor(terms, plan.observer) };
}

async function scheduleFor({ cron, intervalMs = 0, slowestMs, follow, forMs }: Terms): Promise<Schedule> {
  if (follow) return new ReadySchedule(intervalMs);
  if (slowestMs) return new BackOffSchedule(intervalMs, slowestMs, forMs);
  if (cron === undefined) return new IntervalSchedule(intervalMs);
  const { CronSchedule } = await import("./schedule/cron.js");
  return new CronSchedule(cron);
}

const ALWAYS: Observer = { looks: false, look: async () => ({ news: { data: [] } }) };

async function observerFor(terms: Terms, schedule: Schedule, floorMs: number): Promise<Observer> {
  if (terms.follow && schedule instanceof ReadySchedule) {
    const { FollowObserver } = await import("./observe/follow/follow.js");
    return new FollowObserver(terms.follow, terms, schedule, floorMs);
  }
  if (!terms.changes && terms.watch.length === 0) return ALWAYS;
  const { WatchObserver } = await import("./observe/watch.js");
  return new WatchObserver(terms);
}

function bodyFor(terms: Terms, observer: Observer): Body {
  // Conditions test what is observed, and the body's own output only where nothing is.
  const { until, failOn, untilOk } = terms;
  const tests = observer.looks ? {} : { until, failOn, untilOk };
  if (terms.kind === "model") return promptBody(terms, tests);
  return terms.changes || !terms.body ? showBody : commandBody(terms.body, tests, !terms.background);
}

function check(ctx: Context, spec: LoopSpec, kind: BodyKind, schedule: Schedule): void {
  const nonsense = findNonsense(ctx, spec, kind);
  if (nonsense) throw usageError(nonsense[1], nonsense[2]);
  if (spec.cron && spec.forMs !== undefined && schedule.dueAt() >= spec.forMs) {
    throw usageError(`--cron "${spec.cron}" does not match within --for ${formatDuration(spec.forMs)}`);
  }
  if (kind === "model") checkFloor(ctx, spec, schedule);
}

/** Also before a resume, since the session may have moved to a model on another machine. */
export function checkFloor(ctx: Context, { model }: LoopSpec, { gapMs }: Schedule): void {
  const floor = intervalFloorMs(ctx, model);
  if (gapMs < floor) {
    throw usageError(
      `interval ${formatDuration(gapMs)} is too short: a loop that calls this model needs ${formatDuration(floor)} or more (start loopchat with --min-interval to change that)`,
      "interval",
    );
  }
}

function withDefaults(spec: LoopSpec, kind: BodyKind): Terms {
  const { count, forMs, background } = spec;
  const watches = isWatch(spec);
  const ticksAreFree = watches || spec.changes || (kind === "program" && (spec.until || spec.failOn || spec.untilOk));
  const context = spec.context ?? (background || watches || forMs !== undefined ? "last" : "chat");
  const terms: Terms = { ...spec, kind, context, leastTicks: 0 };
  if (count === undefined && forMs === undefined) {
    Object.assign(
      terms,
      ticksAreFree
        ? { forMs: FREE_TICKS_FOR_MS, leastTicks: spec.follow ? 0 : DEFAULT_COUNT }
        : { count: DEFAULT_COUNT },
    );
  }
  if (kind === "model" && terms.count === undefined && !spec.budget) terms.mostModelRuns = MOST_ITERATIONS;
  return terms;
}

function findNonsense(ctx: Context, spec: LoopSpec, kind: BodyKind) {
  const watches = isWatch(spec);
  const polls = {
    "--watch": spec.watch.length,
    "--changes": spec.changes,
    "--cron": spec.cron,
    "--until-ok": spec.untilOk,
    "a self-paced interval": spec.slowestMs,
  };
  const rival = spec.follow && Object.entries(polls).find(([, value]) => value)?.[0];
  const needModel = {
    "--model": spec.model,
    "--context": spec.context,
    "--budget": spec.budget,
    "--until-true": spec.untilTrue,
    "--notify-if": spec.notifyIf,
  };
  const idle = kind === "model" ? undefined : Object.entries(needModel).find(([, value]) => value)?.[0];
  const hasTools = ctx.session.endpoint.offersTools(spec.model ? { name: spec.model } : undefined);
  const rules: [applies: unknown, problem: string, about?: string][] = [
    [rival, `--follow takes lines as they come, so it cannot be used with ${rival}`, "follow"],
    [idle, `${idle} needs a prompt${spec.body && `: ${spec.body} calls no model`}`],
    [spec.background && spec.context === "chat", "--context chat cannot be used with --bg: use last or fresh"],
    [spec.changes && kind === "model", "--changes needs a /command; for a prompt, use --watch COMMAND"],
    [spec.changes && watches, "give --changes or --watch, not both"],
    [spec.ignore.length > 0 && !watches && !spec.changes, "--ignore needs --watch, --changes or --follow"],
    [
      spec.ignoreNoise && !watches && !spec.changes,
      "--ignore-noise needs --watch, --changes or --follow",
      "ignore-noise",
    ],
    [spec.notify && spec.notifyIf, "give --notify or --notify-if, not both"],
    [spec.notifyIf && !hasTools, "--notify-if needs tools, and the model has none; use --notify"],
    [spec.untilOk && !watches && kind !== "program", "--until-ok needs a command: --watch COMMAND, /run or /git"],
    [spec.untilTrue && !hasTools, "--until-true needs tools, and the model has none; use --until REGEX", "until-true"],
  ];
  return rules.find(([applies]) => applies);
}
