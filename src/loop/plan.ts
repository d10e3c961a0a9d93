import type { Context } from "../chat/context.js";
import type { BodyKind, LoopSpec, Terms } from "../events/terms.js";
import type { Body } from "./body/body.js";
import { commandBody, showBody } from "./body/command.js";
import { promptBody } from "./body/prompt.js";
import { checkSpec, intervalFloorMs } from "./checks.js";
import { Observer } from "./observe/observer.js";
import { withDefaults } from "./parse/defaults.js";
import { hasGoal, isOnce, observes } from "./parse/spec.js";
import { BackOffSchedule } from "./schedule/back-off.js";
import { IntervalSchedule } from "./schedule/interval.js";
import { OnceSchedule } from "./schedule/once.js";
import { ReadySchedule } from "./schedule/ready.js";
import type { Schedule } from "./schedule/schedule.js";

/** A loop's terms, and the three parts that carry them out. */
export interface Plan {
  spec: LoopSpec;
  terms: Terms;
  schedule: Schedule;
  observer: Observer;
  body: Body;
  /** The least time between two runs of the body. */
  floorMs: number;
  /** After sleeping past its deadline, it cannot say that nothing happened without one more look. */
  looksLast: boolean;
  /** Its condition can come to hold without the model, so it keeps looking while it waits for that. */
  looksWhileHeld: boolean;
}

/** Every loop passes through here, whoever starts it. It is checked, and its three parts are chosen. */
export async function planLoop(
  ctx: Context,
  asked: LoopSpec,
  kind: BodyKind,
  given: Partial<Plan> = {},
): Promise<Plan> {
  const spec = asked.at ? await withAbsoluteTime(asked, asked.at) : asked;
  const terms = withDefaults(spec, kind);
  const floorMs = kind === "model" ? intervalFloorMs(ctx, spec.model) : 0;
  const schedule = given.schedule ?? (await scheduleFor(terms, floorMs));
  checkSpec(ctx, spec, kind, schedule);
  // The clock reaches zero at the first run, so --for counts from there.
  if (spec.at) schedule.clock.skip(Date.now() - Date.parse(spec.at));
  const observer = given.observer ?? (await observerFor(ctx, terms, schedule));
  const looksLast = observes(spec) || hasGoal(spec) || spec.failOn !== undefined;
  return { spec, terms, schedule, observer, body: bodyFor(terms), floorMs, looksLast, looksWhileHeld: observes(spec) };
}

/** For a blocking loop that goes on where there is no prompt to hold. */
export function inBackground(plan: Plan): Plan {
  const context = plan.terms.context === "chat" ? "last" : plan.terms.context;
  const terms: Terms = { ...plan.terms, background: true, context };
  return { ...plan, terms, body: bodyFor(terms) };
}

async function withAbsoluteTime(spec: LoopSpec, at: string): Promise<LoopSpec> {
  const { parseMoment } = await import("./parse/moment.js");
  return { ...spec, at: parseMoment(at).toISOString() };
}

async function scheduleFor(terms: Terms, floorMs: number): Promise<Schedule> {
  const { cron, intervalMs = 0, slowestMs, follow, forMs } = terms;
  if (follow) return new ReadySchedule(intervalMs, floorMs);
  if (isOnce(terms)) return new OnceSchedule();
  if (slowestMs) return new BackOffSchedule(intervalMs, slowestMs, forMs);
  if (cron === undefined) return new IntervalSchedule(intervalMs);
  const { CronSchedule } = await import("./schedule/cron.js");
  return new CronSchedule(cron);
}

async function observerFor({ session }: Context, terms: Terms, schedule: Schedule): Promise<Observer> {
  if (!observes(terms)) return new Observer();
  if (terms.follow && schedule instanceof ReadySchedule) {
    const { FollowObserver } = await import("./observe/follow/follow.js");
    return new FollowObserver(terms.follow, terms, schedule, session.settings);
  }
  const { WatchObserver } = await import("./observe/watch.js");
  return new WatchObserver(terms);
}

function bodyFor(terms: Terms): Body {
  // Conditions test what is observed, and the body's own output only where nothing is.
  const { until, failOn, untilOk } = terms;
  const tests = observes(terms) ? {} : { until, failOn, untilOk };
  if (terms.kind === "model") return promptBody(terms, tests, { asksEveryTick: !observes(terms) });
  if (terms.changes || !terms.body) return showBody;
  return commandBody(terms.body, tests, { isStreamed: !terms.background });
}
