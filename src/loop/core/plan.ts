import type { Context } from "../../chat/context.js";
import { secretFileIn } from "../../chat/tools/named-secrets.js";
import type { BodyKind, LoopConfig, LoopSpec } from "../../events/loop-config.js";
import type { Body } from "../body/body.js";
import { commandBody, showBody } from "../body/command.js";
import { promptBody } from "../body/prompt.js";
import { Observer } from "../journal/observer.js";
import { withDefaults } from "../parse/defaults.js";
import {
  commandsOf,
  hasCondition,
  hasGoal,
  isOnce,
  isScheduled,
  notifies,
  observes,
  observesOrAwaits,
  shellTextOf,
} from "../parse/spec.js";
import { BackOffSchedule } from "../schedule/back-off.js";
import { IntervalSchedule } from "../schedule/interval.js";
import { OnceSchedule } from "../schedule/once.js";
import { ReadySchedule } from "../schedule/ready.js";
import type { Schedule } from "../schedule/schedule.js";
import type { Confirmation } from "../watch/confirm/confirmation.js";
import { checkSpec, minIntervalMsOf } from "./checks.js";

/** A loop's configuration, and the three parts that carry it out. */
export interface Plan {
  spec: LoopSpec;
  config: LoopConfig;
  schedule: Schedule;
  observer: Observer;
  body: Body;
  /** This is set under --confirm. */
  confirmation?: Confirmation;
  /** The least time between two runs of the body. */
  minIntervalMs: number;
  /** If the machine sleeps past the deadline, the loop looks once more before it reports that nothing happened. */
  needsFinalLook: boolean;
  /** Even without --keep-going, failures do not pause the loop, unless its line is wrong from the start. */
  outlastsFailures: boolean;
  /** Past its budget or its cap of calls, the loop goes on without the model. */
  outlastsBudget: boolean;
  /** A command that fails from the start is an alert, unless the user expects that or is there to see it. */
  notifiesOfBadStart: boolean;
}

/** Checks a loop and chooses its three parts. Every loop passes through here, whoever starts it. */
export async function planLoop(
  ctx: Context,
  asked: LoopSpec,
  kind: BodyKind,
  given: Partial<Plan> = {},
): Promise<Plan> {
  const spec = asked.at ? await withAbsoluteTime(asked, asked.at) : asked;
  const isWatchful = observesOrAwaits(spec, kind);
  // Whoever has set up a notify command wants to hear from a watch.
  const isNotifyImplied = isWatchful && ctx.session.host.events.hasNotifyCommand && !spec.notifyIf;
  const config = withDefaults({ ...spec, notify: spec.notify || isNotifyImplied }, kind);
  const minIntervalMs = kind === "model" ? minIntervalMsOf(ctx, spec.model) : 0;
  const schedule = given.schedule ?? (await scheduleFor(config, minIntervalMs));
  checkSpec(ctx, spec, kind, schedule);
  config.secretFile = await secretFileIn(shellTextOf(commandsOf(spec), spec.body, kind === "model"), ctx.session);
  // The clock reaches zero at the first run, so --for counts from there.
  if (spec.at) schedule.clock.skip(Date.now() - Date.parse(spec.at));
  const confirmation = await confirmationFor(config);
  const observer = given.observer ?? (await observerFor(ctx, config, schedule, confirmation));
  const needsFinalLook = observes(spec) || hasCondition(spec);
  const isJustTyped = ctx.ask !== undefined && !isScheduled(spec);
  return {
    spec,
    config,
    schedule,
    observer,
    body: bodyFor(config),
    confirmation,
    minIntervalMs,
    needsFinalLook,
    outlastsFailures: isWatchful,
    outlastsBudget: kind === "model" && observes(spec) && hasUseWithoutModel(config),
    notifiesOfBadStart: notifies(config) && !hasGoal(spec) && !isJustTyped,
  };
}

/** --until-true is left out, because only the model can judge it. */
const hasUseWithoutModel = (config: LoopConfig): boolean =>
  Boolean(config.keepGoing || config.until || config.untilOk || config.failOn) || notifies(config);

/** Converts the plan of a blocking loop, so that it can be resumed in the background. */
export function inBackground(plan: Plan): Plan {
  const context = plan.config.context === "chat" ? "last" : plan.config.context;
  const config: LoopConfig = { ...plan.config, background: true, context };
  return { ...plan, config, body: bodyFor(config) };
}

async function withAbsoluteTime(spec: LoopSpec, at: string): Promise<LoopSpec> {
  const { parseMoment } = await import("../parse/moment.js");
  return { ...spec, at: parseMoment(at).toISOString() };
}

async function scheduleFor(config: LoopConfig, minIntervalMs: number): Promise<Schedule> {
  const { cron, intervalMs = 0, slowestMs, follow, forMs } = config;
  if (follow) return new ReadySchedule(intervalMs, minIntervalMs);
  if (isOnce(config)) return new OnceSchedule();
  if (slowestMs) return new BackOffSchedule(intervalMs, slowestMs, forMs);
  if (cron === undefined) return new IntervalSchedule(intervalMs);
  const { CronSchedule } = await import("../schedule/cron.js");
  return new CronSchedule(cron);
}

async function confirmationFor(config: LoopConfig): Promise<Confirmation | undefined> {
  const { confirm = 1 } = config;
  if (confirm === 1) return undefined;
  const { Confirmation } = await import("../watch/confirm/confirmation.js");
  return new Confirmation(confirm, config);
}

async function observerFor(
  { session }: Context,
  config: LoopConfig,
  schedule: Schedule,
  confirmation: Confirmation | undefined,
): Promise<Observer> {
  if (!observes(config)) return new Observer();
  if (config.follow && schedule instanceof ReadySchedule) {
    const { FollowObserver } = await import("../follow/follow.js");
    return new FollowObserver(config.follow, config, schedule, session);
  }
  if (confirmation) {
    const { ConfirmedWatch } = await import("../watch/confirm/confirmed-watch.js");
    return new ConfirmedWatch(config, confirmation);
  }
  const { WatchObserver } = await import("../watch/watch.js");
  return new WatchObserver(config);
}

function bodyFor(config: LoopConfig): Body {
  // Conditions are tested on the watched output if there is any, and otherwise on the body's own.
  const { until, failOn, untilOk } = config;
  const conditions = observes(config) ? {} : { until, failOn, untilOk };
  if (config.kind === "model") return promptBody(config, conditions, { asksEveryTick: !observes(config) });
  if (config.changes || !config.body) return showBody;
  return commandBody(config.body, conditions, { isStreamed: !config.background });
}
