import type { Outcome } from "../../events/events.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { describeDiff, headingOf, isOnlyStatus, LINE_BREAK } from "../../messages/diff.js";
import type { Wording } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { describeSummary } from "../../messages/loop.js";
import { LIMITS } from "../../system/limits.js";
import { isAbridged } from "../../system/text/abridge.js";
import { oneLine } from "../../system/text/plain-text.js";
import { withoutPasswords } from "../../system/text/secret.js";
import { isErrorLine } from "../../system/text/severity.js";
import type { JournalEntry } from "../base/entry.js";
import type { News, Tick } from "../base/tick.js";
import { plainTextOf } from "./reply-text.js";

/** The news leaves room in its notification for the name and the time. */
export const NEWS_ROOM = LIMITS.notification - 120;
/** A change that stands beside an answer, or among many others, gets this much room. */
export const SHORT_ROOM = 200;
const MAX_REPLY_LENGTH = 4 * LIMITS.notification;

type Seen = Pick<JournalEntry, "text" | "highlights" | "isDiff" | "exitCode">;
type Done = Extract<Outcome, { status: "done" }>;

export const asSentences = (first: string, second: string): string =>
  joined([first, second], /[.!?…]$/.test(first) ? " " : ". ");

/** Words one loop's news as a single plain line. */
export class NewsLine {
  /** `safeWords` maps each command that must not be quoted to the words that stand for it. */
  constructor(
    private readonly w: Wording,
    private readonly config: Pick<LoopConfig, "kind" | "watch" | "follow">,
    private readonly safeWords = new Map<string, string>(),
  ) {}

  /** Describes a tick whose run has succeeded. */
  ofTick({ outcome, news, showsNews }: Tick): string {
    if (outcome.status !== "done" || !news) return "";
    if (showsNews) return news.entry ? this.ofEntry(news.entry, NEWS_ROOM) : "";
    return this.config.kind === "model"
      ? this.ofReply(news, outcome.text, outcome.isCut)
      : this.ofOutput(news, outcome);
  }

  /** Describes what a look saw: a diff, new lines or a first look's output. */
  ofEntry({ text, highlights, isDiff, exitCode }: Seen, room: number): string {
    if (isDiff) return this.ofDiff(text, room) || this.w.outputChanged;
    if (highlights && !this.fitsWhole(text, room)) return this.ofHighlights(highlights, room);
    return describeSummary(this.w, { line: this.excerptOf(text, room), exitCode: exitCode || undefined });
  }

  ofHighlights(highlights: string, room: number): string {
    return oneLine(this.linesOf(highlights).join(LINE_BREAK), room);
  }

  ofReply({ entry }: News, reply: string, isCut = false): string {
    const isTooLong = reply.length > MAX_REPLY_LENGTH;
    const start = this.withoutCommands(reply.slice(0, MAX_REPLY_LENGTH));
    const answer = plainTextOf(start) + (isTooLong || isCut ? "…" : "");
    if (!answer) return entry ? this.ofEntry(entry, NEWS_ROOM) : "";
    return this.afterChange(entry, joined([answer, isCut && this.w.replyWasCut], " "));
  }

  /** Replaces any of the loop's commands, as an error or the model may quote one, and masks passwords in URLs. */
  withoutCommands(text: string): string {
    let safe = text;
    for (const [command, words] of this.safeWords) {
      // A command of one word has no arguments to hide.
      if (/\s/.test(command)) safe = safe.replaceAll(command, () => words || "…");
    }
    return withoutPasswords(safe);
  }

  private ofOutput({ entry }: News, { text, exitCode }: Done): string {
    const line = this.excerptOf(text, NEWS_ROOM - 2 * SHORT_ROOM);
    const isStatusNews = exitCode !== 0 || (!line && !entry?.isChange);
    const output = describeSummary(this.w, { line, exitCode: isStatusNews ? exitCode : undefined });
    // A watched shell test changes only its exit status, and the command that it starts then says what that means.
    return line && entry && isOnlyStatus(entry.text) ? output : this.afterChange(entry, output);
  }

  /** Puts a watch's change before the answer to it. A follow's lines are left to the answer, if there is one. */
  private afterChange(entry: JournalEntry | undefined, answer: string): string {
    if (!entry || !(entry.isChange || entry.isBadStart) || (this.config.follow && answer)) return answer;
    return asSentences(this.ofEntry(entry, answer ? SHORT_ROOM : NEWS_ROOM), answer);
  }

  /** With several watched commands, each one's change follows its name. */
  private ofDiff(diff: string, room: number): string {
    const { watch } = this.config;
    const leastRoom = Math.min(room, SHORT_ROOM);
    const sections = watch.length > 1 ? diff.split(/^(?=@@ (?!line \d+ @@).* @@$)/m) : [diff];
    const lines = sections.map((section) => {
      const command = watch.find((watched) => section.startsWith(headingOf(watched)));
      const text = this.withoutCommands(command ? section.slice(headingOf(command).length) : section);
      const change = describeDiff(this.w, text, Math.max(leastRoom, Math.floor(room / sections.length)));
      const name = command && (this.safeWords.get(command) ?? oneLine(command, leastRoom / 4));
      return joined([name, change], this.w.punctuation.colon);
    });
    return oneLine(joined(lines, "; "), room);
  }

  /** Returns as much of the end of `output` as fits. Long output starts at its first error instead, if it has one. */
  excerptOf(output: string, room: number): string {
    const tidy = this.linesOf(output);
    const whole = tidy.join(LINE_BREAK);
    if (whole.length <= Math.min(room, SHORT_ROOM)) return whole;
    const firstError = tidy.findIndex(isErrorLine);
    if (firstError >= 0) return oneLine((firstError > 0 ? "…" : "") + tidy.slice(firstError).join(LINE_BREAK), room);
    return whole.length <= room ? whole : `…${endOf(whole, room - 1)}`;
  }

  private fitsWhole(output: string, room: number): boolean {
    return !isAbridged(output) && this.linesOf(output).join(LINE_BREAK).length <= room;
  }

  private linesOf(output: string): string[] {
    const lines = this.withoutCommands(output).split("\n");
    return lines.map((line) => line.trim().replace(/\s+/g, " ")).filter(Boolean);
  }
}

/** Returns the last `length` characters, without a part of a line at their start if most of them are left then. */
function endOf(lines: string, length: number): string {
  const end = lines.slice(-length).replace(/^[\udc00-\udfff]/, "");
  const firstBreak = end.indexOf(LINE_BREAK);
  return firstBreak >= 0 && firstBreak < length / 2 ? end.slice(firstBreak + LINE_BREAK.length) : end;
}
