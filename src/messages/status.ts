import type { LoopInfo, LoopRun, Step, Usage } from "../events/events.js";
import type { IgnoredValues, ListedRun, LoopFacts, Repeats } from "../events/facts.js";
import { escapeInvisible, oneLine } from "../system/text/plain-text.js";
import { formatDuration, formatTime, formatWait, SECOND } from "../system/time/duration.js";
import type { Wording } from "./en.js";
import { joined } from "./joined.js";
import { describeHindrance, formatProgress } from "./loop.js";
import { describeOutage, describeSummary, ROW_LENGTH } from "./summary.js";
import { describeTotals } from "./usage.js";

// Lays out `/loops` and `/loop status`.

const SLOW_TICK_MS = 3 * SECOND;

type RowSpan = { iteration: number; ticks?: number };

const timeOf = (iso: string) => formatTime(new Date(iso));

/** Returns a loop's --name, or else its commands and its prompt, since several loops may all ask "what changed?". */
export const describeSubject = ({ name, prompt, facts }: LoopInfo, length: number): string =>
  name ?? subjectOf(facts.observed, prompt, length);

const subjectOf = (commands: string[], prompt: string, length: number) =>
  [...commands.map((command) => `[${oneLine(command, length / 2)}]`), oneLine(prompt, length)].join(" ").trim();

/** Says how long a slow tick has been running, or else when the next one is due, which `describeNext` words. */
export function describeTiming(
  w: Wording,
  { nextAt, facts }: LoopInfo,
  describeNext: (wait: string) => string,
): string {
  const runningMs = facts.runningSince ? Date.now() - Date.parse(facts.runningSince) : 0;
  const isSlow = runningMs >= SLOW_TICK_MS && facts.waitsFor !== "retry";
  if (isSlow) return w.runningFor(formatDuration(runningMs - (runningMs % SECOND)));
  if (!nextAt) return "";
  // Five milliseconds are subtracted, because `nextAt` is rounded to the nearest ten.
  const wait = Date.parse(nextAt) - Date.now() - 5;
  if (wait > 0) return describeNext(formatWait(wait));
  return facts.runningSince ? "" : w.dueNow;
}

/** Says why a loop is failing, unless its latest row does. */
export const describeFailure = (w: Wording, { failure, latest }: LoopFacts): string =>
  failure && latest?.result !== "failed" ? w.stillFailing(failure) : "";

/** Says what --confirm is holding back, as the latest news alone would read as a check that has passed. */
export const describeBlip = (w: Wording, { state, facts: { blip } }: LoopInfo): string =>
  blip && state !== "ended" ? oneLine(describeSummary(w, blip), ROW_LENGTH) : "";

const describeLatest = (run: ListedRun | undefined) => run && `${timeOf(run.at)} ${oneLine(run.text, ROW_LENGTH)}`;

export function describeLoop(w: Wording, info: LoopInfo): string {
  const subject = joined([describeSubject(info, 60), describeLatest(info.facts.latest)], " → ");
  return joined([describeState(w, info), subject, describeBlip(w, info), describeFailure(w, info.facts)], "\n   ");
}

/** Says in one line how far a loop has come, and what it is doing. */
export function describeState(w: Wording, info: LoopInfo): string {
  const { id, state, failed, skipped, nextAt } = info;
  const tally = joined([failed && w.failed(failed), skipped && w.unchanged(skipped)], w.punctuation.comma);
  const runs = joined([w.done(formatProgress(info)), tally && `(${tally})`], " ");
  const facts = [
    `#${id} ${w.states[state]}`,
    describeOutage(w, info.facts.failingSince),
    info.why || info.schedule,
    runs,
    describeHindrance(w, info.facts),
    describeTiming(w, info, (wait) => w.next(timeOf(nextAt as string), wait)),
    info.facts.callsModel && describeTotals(w, info.usage),
  ];
  return joined(facts, " · ");
}

/** A loop in the --state folder. It has a `why` only if it has ended. */
interface SavedLoopFacts {
  id: number;
  name?: string;
  isRunning: boolean;
  why?: string;
  failingSince?: string;
  commands: string[];
  prompt: string;
  history: LoopRun[];
  latest?: ListedRun;
  usage?: Usage;
}

/** Describes a saved loop. If its `line` is given, that replaces its subject and its latest news. */
export function describeSavedLoop(w: Wording, loop: SavedLoopFacts, line?: string): string {
  const { id, isRunning, why, history, usage } = loop;
  const inactive = why === undefined ? w.savedStates.cutOff : w.savedStates.ended;
  const lastTick = history.findLast(({ ticks }) => ticks > 0);
  const facts = [
    `#${id} ${isRunning ? w.savedStates.running : inactive}`,
    describeOutage(w, loop.failingSince),
    why,
    lastTick && w.done(`${lastTick.iteration + lastTick.ticks - 1}`),
    lastTick && w.lastTickAt(timeOf(lastTick.lastAt)),
    usage && describeTotals(w, usage),
  ];
  const name = loop.name ?? subjectOf(loop.commands, loop.prompt, 60);
  const subject = line ? oneLine(line, 1000) : joined([name, describeLatest(loop.latest)], " → ");
  return `${joined(facts, " · ")}\n   ${subject}`;
}

/** Says how many iterations the history has dropped between two rows. It is empty if there are none. */
export function describeGap(w: Wording, before: RowSpan | undefined, { iteration, ticks }: RowSpan): string {
  // The iteration before one that has not ended may still be under way.
  if (before && ticks === 0) return "";
  const expected = before ? before.iteration + (before.ticks || 1) : 1;
  return iteration > expected ? w.notKept(iteration - expected) : "";
}

export const describeRows = (w: Wording, rows: readonly LoopRun[]): string[] =>
  rows.map((row, index) => {
    const gap = describeGap(w, rows[index - 1], row);
    return joined([gap && `   ${gap}`, describeRow(w, row)], "\n");
  });

export function describeRow(w: Wording, run: LoopRun): string {
  const { iteration, ticks, at, lastAt, result, merged, text } = run;
  const numbers = ticks > 1 ? `${iteration}-${iteration + ticks - 1}` : `${iteration}`;
  // A blip is not cut, because its row is all that is kept of it.
  const summary = run.quiet ? text : oneLine(text, ROW_LENGTH);
  const detail = ticks > 1 ? `${summary} ${w.timesUntil(ticks, timeOf(lastAt))}` : summary;
  return joined(
    [
      merged > 0 && inColumns("", at, w.results.merged, w.fellDue(merged)),
      inColumns(numbers, at, w.results[result], detail),
    ],
    "\n",
  );
}

function inColumns(number: string, at: string, label: string, detail: string): string {
  const isChineseOrJapanese = /[\u3000-\u9fff]/.test(label);
  const padded = label.padEnd(isChineseOrJapanese ? 2 : 9);
  return `${number.padStart(7)}  ${timeOf(at)}  ${padded} ${detail}`.trimEnd();
}

export function describeStep(w: Wording, step: Step): string {
  if (step.kind !== "call") return step.text;
  const { status, exitCode, reason } = step;
  const result = [status !== "done" && w.results[status], reason || (exitCode && w.exitStatus(exitCode))];
  return joined([`● ${escapeInvisible(step.text)}`, joined(result, w.punctuation.colon)], " → ");
}

/** Describes the tool calls among `steps`, a line for each. */
export function describeCalls(w: Wording, steps: Step[] = []): string {
  const calls = steps.filter(({ kind }) => kind === "call");
  return calls.map((call) => describeStep(w, call)).join("\n");
}

export function describeRepeats(w: Wording, { lines, commonest }: Repeats): string[] {
  if (lines === 0) return [];
  const rows = commonest.map(({ count, sample }) => `${String(count).padStart(7)} × ${oneLine(sample, 100)}`);
  return [`   ${w.repeats(lines)}`, ...rows];
}

export function describeIgnoredValues(w: Wording, { count, first }: IgnoredValues): string[] {
  if (count === 0) return [];
  const rows = first.map(({ label, trend, range }) => {
    const moves = joined([range, trend !== "wandering" && w.trends[trend]], w.punctuation.comma);
    return `     ${label} · ${moves}`;
  });
  return [`   ${w.ignoredValues(count)}`, ...rows, ...(count > first.length ? ["     …"] : [])];
}

export function describeLearned(w: Wording, { count, first }: IgnoredValues, id: number): string {
  const labels = first.slice(0, 3).map(({ label }) => label);
  return w.ignoringValues(count, joined([...labels, count > labels.length && "…"], " · "), id);
}
