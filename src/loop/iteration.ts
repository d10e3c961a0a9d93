import { done, outcomeOfError } from "../chat/context.js";
import type { Outcome, TickResult, Usage } from "../chat/events.js";
import { formatDuration, HOUR } from "../system/duration.js";
import { Failure } from "../system/failure.js";
import { Scope } from "../system/scope.js";
import { askModel } from "./body/prompt.js";
import type { LoopContext } from "./context.js";
import type { Loop } from "./loop.js";
import type { Snapshot } from "./observe/scan.js";
import {
  conditionOn,
  isSame,
  look,
  runCommand,
  showChanges,
  warnOfMissingCommands,
  watchedData,
} from "./observe/watch.js";
import { waitForTheModel } from "./wait.js";
import { iterationHeader } from "./wording.js";

/** What became of one tick. The steps of an iteration fill it in. */
export interface Tick {
  number: number;
  result: TickResult;
  outcome: Outcome;
  /** Other ticks that fell due before this one could run. */
  merged: number;
  /** It found something different from the time before. */
  isNews: boolean;
  /** Says which `--until` condition held. */
  condition?: string;
  usage?: Usage;
  firstRequestTokens?: number;
  /** Tokens that it added to the conversation. */
  growth?: number;
}

type Timed = ReturnType<typeof timeLimit>;

/** Looks at what is watched, and runs the body unless nothing has changed. It never rejects. */
export async function runLoopIteration(ctx: LoopContext, loop: Loop): Promise<Tick> {
  const { plan, schedule } = loop;
  const merged = Math.max(0, schedule.take() - 1);
  const tick: Tick = { number: loop.completed + 1, result: "ran", outcome: done(), merged, isNews: false };
  const timed = timeLimit(ctx, plan.timeoutMs);
  let leaveGate = () => {};
  let announced = false;
  const announce = () => {
    if (!announced) ctx.emit({ type: "iteration_start", iteration: tick.number, text: iterationHeader(loop, tick) });
    announced = true;
  };

  loop.state = "running";
  try {
    let seen = await observe(timed, loop, tick);
    if (plan.kind === "model" && plan.background && !isSame(seen, loop.baseline)) {
      const mustWait = ctx.session.modelGate.isBusy;
      leaveGate = await waitForTheModel(ctx, loop);
      if (mustWait && !tick.condition) seen = await observe(timed, loop, tick);
    }
    if (isSame(seen, loop.baseline)) return account(loop, { ...tick, result: "skipped" });
    // A late model call also stands for a tick that is nearly due, so that two never come in a burst.
    if (plan.kind === "model") tick.merged += schedule.take(Math.min(schedule.gapMs / 2, HOUR));

    announce();
    tick.outcome = await timed((limited) => runBody(limited, loop, tick, seen));
    if (tick.outcome.status === "done") keepAnswer(loop, tick, tick.outcome.text, seen);
  } catch (error) {
    if (!ctx.signal.aborted) announce();
    tick.outcome = outcomeOfError(ctx, error);
  } finally {
    leaveGate();
    loop.state = "waiting";
  }
  const { status } = tick.outcome;
  return account(loop, { ...tick, result: status === "done" ? "ran" : status });
}

async function observe(timed: Timed, { plan }: Loop, tick: Tick): Promise<Snapshot[] | undefined> {
  if (plan.watch.length === 0 && !plan.changes) return undefined;
  const seen = await timed((limited) => look(limited, plan));
  tick.condition = conditionOn(seen, plan);
  return seen;
}

async function runBody(ctx: LoopContext, loop: Loop, tick: Tick, seen: Snapshot[] = []): Promise<Outcome> {
  const { plan, baseline } = loop;
  if (plan.changes) return showChanges(ctx, plan, seen, baseline);
  warnOfMissingCommands(ctx, seen);
  return plan.kind === "model"
    ? askModel(ctx, loop, tick, await watchedData(seen, baseline))
    : runCommand(ctx, plan, tick);
}

// The baseline moves only on success, so a change that could not be dealt with is still a change on the next tick.
function keepAnswer(loop: Loop, tick: Tick, text: string, seen: Snapshot[] | undefined): void {
  tick.isNews = loop.lastAnswer !== undefined && (seen !== undefined || text !== loop.lastAnswer.text);
  loop.baseline = seen;
  loop.lastAnswer = { text, at: new Date() };
}

/** One time limit for all of an iteration's work. Waiting for other turns does not use it up. */
function timeLimit(ctx: LoopContext, limitMs: number) {
  let left = limitMs;
  return <T>(work: (limited: LoopContext) => Promise<T>): Promise<T> => {
    const started = performance.now();
    const timeout = new Failure("timeout", `the iteration timed out after ${formatDuration(limitMs)} (--timeout)`);
    return new Scope(ctx.signal).abortAfter(left, timeout).run(async (signal) => {
      try {
        return await work({ ...ctx, signal });
      } finally {
        left -= performance.now() - started;
      }
    });
  };
}

function account(loop: Loop, tick: Tick): Tick {
  loop.tally.merged += tick.merged;
  if (tick.result === "cancelled") return tick;
  loop.tally[tick.result]++;
  // An unchanged tick stands for the result before it, unless that was a failure on output that has since gone.
  if (tick.result !== "skipped" || loop.lastOutcome.status !== "done") loop.lastOutcome = tick.outcome;
  if (tick.result !== "skipped") loop.failureStreak = tick.result === "failed" ? loop.failureStreak + 1 : 0;
  return tick;
}
