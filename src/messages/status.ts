import type { LoopInfo, LoopRun } from "../events/events.js";
import type { Repeats } from "../events/facts.js";
import type { Answer, Tick } from "../loop/parts.js";
import { oneLine } from "../system/text/plain-text.js";
import { formatTime, formatWait } from "../system/time/duration.js";
import type { Wording } from "./en.js";
import { completed, joined, outOf } from "./loop.js";
import { describeTotals } from "./usage.js";

// Lays out `/loops` and `/loop status`.

const MARKDOWN_MARKS = /\*\*(\S[^*\n]*)\*\*|`([^`\n]+)`|\[([^\]\n]{1,200})\]\(https?:[^)\s]*\)|^(?:#+|[-*]) /gm;

const timeOf = (iso: string) => formatTime(new Date(iso));

/** What a loop repeats, and on what: several loops may all ask "what changed?". */
export const describeSubject = ({ prompt, facts }: LoopInfo, length: number): string =>
  [...facts.observed.map((command) => `[${oneLine(command, length / 2)}]`), oneLine(prompt, length)].join(" ");

export function describeLoop(
  w: Wording,
  info: LoopInfo,
  callsModel: boolean,
  subject = describeSubject(info, 60),
): string {
  const { id, state, count, failed, skipped, nextAt, last } = info;
  // `nextAt` is rounded to the nearest hundredth of a second.
  const wait = Date.parse(nextAt ?? "") - Date.now() - 5;
  const isLast = state === "running" && completed(info) + 1 === count;
  const next = nextAt && !isLast && (wait > 0 ? w.next(timeOf(nextAt), formatWait(wait)) : w.dueNow);
  const runs = `${w.done(outOf(info))} (${joined([w.failed(failed), skipped && w.unchanged(skipped)], w.punctuation.comma)})`;
  const facts = [
    `#${id} ${w.states[state]}`,
    info.why || info.schedule,
    runs,
    next,
    callsModel && describeTotals(w, info.usage),
  ];
  return `${joined(facts, " · ")}\n   ${joined([subject, last && `${timeOf(last.at)} ${oneLine(last.text, 60)}`], " → ")}`;
}

export function describeRow(w: Wording, run: LoopRun): string {
  const { iteration, ticks, at, lastAt, result, merged, text } = run;
  const row = (number: string, label: string, detail: string) =>
    `${number.padStart(7)}  ${timeOf(at)}  ${label.padEnd(/[\u3000-\u9fff]/.test(label) ? 2 : 9)} ${detail}`.trimEnd();
  const numbers = ticks > 1 ? `${iteration}-${iteration + ticks - 1}` : `${iteration}`;
  const detail = ticks > 1 ? `${text} ${w.timesUntil(ticks, timeOf(lastAt))}` : oneLine(text, 100);
  return joined(
    [merged > 0 && row("", w.results.merged, w.fellDue(merged)), row(numbers, w.results[result], detail)],
    "\n",
  );
}

export const describeRepeats = (w: Wording, { lines, commonest }: Repeats): string[] =>
  lines > 0
    ? [
        `   ${w.repeats(lines)}`,
        ...commonest.map(({ count, sample }) => `${`${count}`.padStart(7)} × ${oneLine(sample, 100)}`),
      ]
    : [];

/** A reply's words, without its marks, and without its tables if it has anything else. */
function gistOf(reply: string): string {
  const prose = reply.replace(/^ *(\||```).*/gm, "").trim() || reply;
  return oneLine(prose.replace(MARKDOWN_MARKS, "$1$2$3"), 200);
}

/** The one line that best tells what a tick brought. */
export function tellingLine(w: Wording, tick: Tick, before: Answer | undefined, isQuiet: boolean): string {
  const { result, outcome, news, usage } = tick;
  if (isQuiet) return result === "skipped" ? w.noChange : w.sameAgain;
  if (outcome.status !== "done")
    return outcome.status === "failed" ? oneLine(outcome.error.replace(/(?<![.:])\n/, ". "), 200) : w.interrupted;
  if (usage) return gistOf(outcome.text.slice(0, 2000));
  const lines = (text = "") => text.split("\n").filter((line) => line.trim());
  const changed = lines(news?.change).filter((line) => !/^[-+]exit status /.test(line));
  const marks = news?.isDiff ? [/^\+/, /^-/] : [/\b(ERROR|FATAL|PANIC)\b/];
  const known = new Set(lines(before?.text));
  const fresh = news?.change
    ? (marks.map((mark) => changed.find((line) => mark.test(line))).find(Boolean) ?? changed.at(-1))
    : lines(outcome.text).findLast((line) => !known.has(line));
  const showsStatus = outcome.exitCode !== undefined && (outcome.exitCode !== 0 || before?.exitCode || !fresh);
  return joined([showsStatus && w.exitStatus(outcome.exitCode ?? 0), oneLine(fresh ?? "", 200)], ": ");
}
