import type { Step } from "../../events/events.js";
import type { Summary } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { isOnlyStatus } from "../../messages/diff.js";
import type { Wording } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { describeReason } from "../../messages/loop.js";
import { describeCalls, ROW_LENGTH } from "../../messages/status.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { JournalEntry } from "../base/entry.js";
import type { Tick } from "../base/tick.js";
import { asSentences, NewsLine } from "../wording/news-line.js";
import { proseOf } from "../wording/reply-text.js";

const MAX_LINE_LENGTH = 200;
/** A longer change would push the answer that follows it out of a row. */
const MAX_LEADING_CHANGE = 60;

/** What the history knows about a tick, from the rows before it. */
interface FromHistory {
  /** The tick's latest news, unless an earlier row has it. */
  entry?: JournalEntry;
  /** The steps of the last row that was not quiet. */
  earlierSteps?: Step[];
}

/** Describes a tick in the words of its notification, shortened to a row of a list. */
export class SummaryLine {
  private readonly newsLine: NewsLine;

  constructor(
    private readonly w: Wording,
    private readonly config: LoopConfig,
  ) {
    this.newsLine = new NewsLine(w, config);
  }

  of(tick: Tick, fromHistory: FromHistory): Summary {
    const summary = this.inFull(tick, fromHistory);
    return { ...summary, line: oneLine(summary.line, MAX_LINE_LENGTH) };
  }

  private inFull(tick: Tick, { entry, earlierSteps }: FromHistory): Summary {
    const { outcome, ending, blip } = tick;
    if (blip) return blip;
    if (tick.isQuiet) return { line: "" };
    if (outcome.status === "cancelled")
      return { line: this.ofUnanswered(entry, ending && describeReason(this.w, ending)) };
    if (outcome.status === "failed") return { line: this.ofUnanswered(entry, describeError(outcome.error)) };

    const { exitCode, text } = outcome;
    const answer = this.answerOf(tick, text);
    if (!answer) return this.withoutAnswer(tick, exitCode);
    const line = tick.hasSameResult ? this.afterNewCall(tick, earlierSteps, answer) : this.afterChange(entry, answer);
    const isStatusNews = Boolean(exitCode || tick.previousAnswer?.exitCode);
    return { line, exitCode: isStatusNews ? exitCode : undefined, isCut: outcome.isCut };
  }

  private answerOf({ showsNews, notification, previousAnswer }: Tick, text: string): string {
    if (showsNews) return "";
    if (this.config.kind === "model") return proseOf((notification || text).slice(0, 2000), MAX_LINE_LENGTH);
    // Long output is listed by its new lines, as its end may be the same every time.
    const newLines = text.length > ROW_LENGTH ? linesNotIn(text, previousAnswer?.text) : "";
    return this.newsLine.excerptOf(newLines || text, ROW_LENGTH);
  }

  /** The news itself describes a run that has said nothing. A diff words the watched command's status already. */
  private withoutAnswer({ news, showsNews }: Tick, ownExitCode: number | undefined): Summary {
    const { text = "", highlights, isDiff = false, exitCode: watchedExitCode } = news?.entry ?? {};
    const line = this.newsLine.ofEntry({ text, highlights, isDiff }, ROW_LENGTH);
    const exitCode = (showsNews ? undefined : ownExitCode) ?? (isDiff ? undefined : watchedExitCode);
    const isStatusNews = Boolean(exitCode) || !line;
    return { line, exitCode: isStatusNews ? exitCode : undefined };
  }

  /** The reason why a run has no answer says nothing of its change, so even a long change leads, shortened. */
  private ofUnanswered(entry: JournalEntry | undefined, reason = ""): string {
    return entry?.isChange ? asSentences(this.newsLine.ofEntry(entry, MAX_LEADING_CHANGE), reason) : reason;
  }

  /** A follow's lines are left to the answer, and so is the status of a watched shell test. */
  private afterChange(entry: JournalEntry | undefined, answer: string): string {
    if (!entry?.isDiff || isOnlyStatus(entry.text)) return answer;
    const change = this.newsLine.ofEntry(entry, MAX_LINE_LENGTH);
    return change.length <= MAX_LEADING_CHANGE ? asSentences(change, answer) : answer;
  }

  /** A run that repeats the last answer is listed by the first thing that it did differently. */
  private afterNewCall({ steps }: Tick, earlierSteps: Step[] | undefined, answer: string): string {
    const [call = ""] = linesNotIn(describeCalls(this.w, steps), describeCalls(this.w, earlierSteps)).split("\n");
    return joined([oneLine(call, ROW_LENGTH), answer], " · ");
  }
}

export const describeError = (error: string): string => oneLine(error.replace(/(?<![.:])\n/, ". "), MAX_LINE_LENGTH);

function linesNotIn(text: string, earlier = ""): string {
  const known = new Set(earlier.split("\n"));
  const lines = text.split("\n").filter((line) => line.trim() && !known.has(line));
  return lines.join("\n");
}
