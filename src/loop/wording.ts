import type { Usage } from "../chat/events.js";
import { formatCount, formatTotals, formatUsd, totalTokens } from "../chat/usage.js";
import { formatDuration, formatTime } from "../system/duration.js";
import { oneLine } from "../system/plain-text.js";
import { quote } from "../system/words.js";
import { formatBudget } from "./budget.js";
import type { Tick } from "./iteration.js";
import type { Ending, Loop } from "./loop.js";

const named = ({ id, plan }: Loop, text: string) => (plan.background ? `#${id} ${text}` : text);
const outOf = ({ plan }: Loop, number: number) => (plan.count === undefined ? `${number}` : `${number}/${plan.count}`);
const joined = (parts: unknown[], separator: string) => parts.filter(Boolean).join(separator);

export function describePlan(loop: Loop): string {
  const { id, plan, schedule } = loop;
  const { count, forMs, leastTicks, mostModelRuns, budget } = plan;
  const bounds = [
    `Looping ${schedule.label}`,
    count && `up to ${count} time(s)`,
    forMs && `for ${formatDuration(forMs)}${leastTicks ? ` or ${leastTicks} ticks, whichever is longer` : ""}`,
    mostModelRuns && `at most ${mostModelRuns} model calls`,
    budget && `budget ${formatBudget(budget)}`,
  ];
  const conditions = joined(
    [
      plan.until &&
        `the ${plan.kind === "model" && !plan.watch.length ? "reply" : "output"} matches /${plan.until.source}/`,
      plan.untilOk && "the command exits 0",
      plan.untilTrue && `the model finds that ${plan.untilTrue}`,
    ],
    ", or ",
  );
  const { nextAt } = loop.info();
  const body = plan.body.includes("\n") || plan.body.length > 1000 ? oneLine(plan.body, 200) : plan.body;
  return joined(
    [
      named(loop, `${joined(bounds, ", ")}: ${body}`),
      plan.watch.length > 0 && `  Runs only on a change in: ${plan.watch.map(quote).join(", ")}`,
      conditions && `  Stops when ${conditions}`,
      plan.cron && nextAt && `  First run at ${formatTime(new Date(nextAt))}`,
      plan.background && `  In the background as loop ${id}; /loop stop ${id} ends it`,
    ],
    "\n",
  );
}

export function iterationHeader(loop: Loop, { number, merged }: Tick): string {
  const head = named(loop, `[loop ${outOf(loop, number)}] ${formatTime(new Date())}`);
  const body = loop.plan.background && oneLine(loop.plan.body, 40);
  return joined([head, body, merged > 0 && `${merged + 1} missed ticks merged into this run`], " · ");
}

/** After the first model run. Under `chat`, each request also carries every earlier iteration. */
export function describeEstimate({ plan, schedule, completed }: Loop, usage: Usage, growth = 0): string | undefined {
  const byTime = plan.forMs && plan.intervalMs && Math.max(plan.leastTicks, Math.ceil(plan.forMs / schedule.gapMs));
  const runs = Math.min(plan.count ?? Infinity, plan.mostModelRuns ?? Infinity, byTime || Infinity);
  if (runs <= completed) return undefined;
  const each = totalTokens(usage);
  const amount = (tokens: number) =>
    `${formatCount(tokens)} tokens${usage.costUsd === null ? "" : ` (${formatUsd((usage.costUsd * tokens) / each)})`}`;
  const total = runs * each + (usage.requests * growth * runs * (runs - 1)) / 2;
  const whole =
    runs < Infinity && `${plan.watch.length > 0 ? "up to" : "about"} ${amount(total)} for ${runs} iterations`;
  const cap = plan.budget && `capped at ${formatBudget(plan.budget)}`;
  return `Estimate: ${joined([`${amount(each)} per iteration`, whole, cap, usage.costUsd === null && "cost unknown"], ", ")}`;
}

const VERBS: Partial<Record<Ending["reason"], string>> = {
  cancelled: "cancelled",
  stopped: "stopped",
  budget: "stopped",
  error: "stopped",
};

export function describeEnding(loop: Loop, { reason, detail }: Ending, isUnmet: boolean): string {
  const { id, plan, tally, meter } = loop;
  const progress = `${outOf(loop, loop.completed)} iteration(s)`;
  const why = joined([detail, isUnmet && "its condition never held"], "; ");
  const head =
    reason === "paused"
      ? `Loop paused${detail ? ` ${detail}` : ""}; ${progress} done. /loop resume ${id} goes on`
      : `Loop ${VERBS[reason] ?? "finished"} after ${progress}${tally.failed ? ` (${tally.failed} failed)` : ""}${why && `: ${why}`}`;
  const skipped = plan.kind === "model" ? "model call(s) saved" : "unchanged";
  const totals = [
    meter.usage.requests > 0 && formatTotals(meter.usage),
    tally.skipped && `${tally.skipped} ${skipped}`,
  ];
  return named(loop, joined([head, ...totals], " · "));
}
