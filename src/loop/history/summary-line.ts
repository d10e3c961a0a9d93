import type { LoopRun, Step } from "../../events/events.js";
import type { Summary } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { isOnlyStatus } from "../../messages/diff.js";
import type { Wording } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { describeReason } from "../../messages/loop.js";
import { describeCalls } from "../../messages/status.js";
import { describeSummary, ROW_LENGTH } from "../../messages/summary.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { JournalEntry } from "../base/entry.js";
import type { Tick } from "../base/tick.js";
import { NewsLine } from "../wording/news-line.js";
import { proseOf } from "../wording/reply-text.js";

const MAX_LINE_LENGTH = 200;

/** What the history knows about a tick, from the rows before it. */
interface FromHistory {
  /** The row of the tick's latest news, unless that has had a run before. */
  own?: LoopRun;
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
    this.newsLine = new NewsLine(config);
  }

  of(tick: Tick, fromHistory: FromHistory): Summary {
    const summary = this.inFull(tick, fromHistory);
    return { ...summary, line: oneLine(summary.line, MAX_LINE_LENGTH) };
  }

  private inFull(tick: Tick, { own, earlierSteps }: FromHistory): Summary {
    const { outcome, ending, blip } = tick;
    if (blip) return blip;
    if (tick.isQuiet && !own) return { line: "" };
    const unanswered = (line: string) => ({ ...own?.gist, line, isError: true });
    if (outcome.status === "cancelled") return unanswered(ending ? describeReason(this.w, ending) : "");
    if (outcome.status === "failed") return unanswered(describeError(outcome.error));

    const { exitCode, text } = outcome;
    const answer = this.answerOf(tick, text);
    if (!answer) return this.withoutAnswer(tick, exitCode);
    const line = tick.hasSameResult ? this.afterNewCall(tick, earlierSteps, answer) : answer;
    const isStatusNews = Boolean(exitCode || tick.previousAnswer?.exitCode);
    return {
      ...this.changeBeside(own && tick.news?.entry),
      line,
      exitCode: isStatusNews ? exitCode : undefined,
      isCut: outcome.isCut,
    };
  }

  private answerOf({ showsNews, notification, previousAnswer }: Tick, text: string): string {
    if (showsNews) return "";
    if (this.config.kind === "model") return proseOf((notification || text).slice(0, 2000), MAX_LINE_LENGTH);
    // Long output is listed by its new lines, as its end may be the same every time.
    const newLines = text.length > ROW_LENGTH ? linesNotIn(text, previousAnswer?.text) : "";
    return this.newsLine.excerptOf(newLines || text, ROW_LENGTH);
  }

  /** The news itself describes a run that has said nothing. If there is none, an exit status of 0 does. */
  private withoutAnswer({ news, showsNews }: Tick, ownExitCode: number | undefined): Summary {
    const summary = news?.entry ? this.newsLine.ofEntry(news.entry, ROW_LENGTH) : { line: "" };
    const exitCode = showsNews ? undefined : ownExitCode;
    if (describeSummary(this.w, summary)) return { ...summary, exitCode: exitCode || undefined };
    return { line: "", exitCode: exitCode ?? news?.entry?.exitCode };
  }

  /** A follow's lines are left to the answer, and so is the status of a watched shell test. */
  private changeBeside(entry: JournalEntry | undefined): Summary | undefined {
    const isWorthListing = entry?.check || (entry?.isDiff && !isOnlyStatus(entry.text));
    return isWorthListing ? this.newsLine.ofEntry(entry, ROW_LENGTH) : undefined;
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
