import type { Outcome } from "../../events/events.js";
import type { NamedDiff, Seen, Summary } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { addedLinesOf, hasStatusChange, headingOf, isOnlyStatus, LINE_BREAK } from "../../messages/diff.js";
import { joined } from "../../messages/joined.js";
import { NEWS_ROOM, SHORT_ROOM } from "../../messages/summary.js";
import { LIMITS } from "../../system/limits.js";
import { isAbridged } from "../../system/text/abridge.js";
import { oneLine } from "../../system/text/plain-text.js";
import { isErrorLine } from "../../system/text/severity.js";
import { bounded, type JournalEntry } from "../base/entry.js";
import type { News, Tick } from "../base/tick.js";
import { plainTextOf } from "./reply-text.js";

const MAX_REPLY_LENGTH = 4 * LIMITS.notification;
const MAX_NAME_LENGTH = 25;
/** A diff is kept with this much more than its line has room for, since its sides may share long starts. */
const SPARE_DIFF_BYTES = 2048;
const UNCHANGED_LINES = /^(?: .*\n)+/gm;

type Done = Extract<Outcome, { status: "done" }>;
type Entry = Pick<JournalEntry, "text" | "isDiff"> & Partial<JournalEntry>;

/** Picks from one loop's news what a single line says of it. messages/summary.ts words that, in any language. */
export class NewsLine {
  /** `safeWords` maps each command that must not be quoted to the words that stand for it. */
  constructor(
    private readonly config: Pick<LoopConfig, "kind" | "watch" | "follow">,
    private readonly safeWords = new Map<string, string>(),
  ) {}

  /** Sums up a tick whose run has succeeded. */
  ofTick({ outcome, news, showsNews }: Tick): Summary | undefined {
    if (outcome.status !== "done" || !news) return undefined;
    if (showsNews) return news.entry && this.ofEntry(news.entry, NEWS_ROOM);
    return this.config.kind === "model"
      ? this.ofReply(news, outcome.text, outcome.isCut)
      : this.ofOutput(news, outcome);
  }

  /** Sums up what a look saw: a diff, new lines or a first look's output. */
  ofEntry(entry: Entry, room: number): Summary {
    const { note, check } = entry;
    if (note) return { check, line: "", note: { ...note, detail: this.withoutCommands(note.detail) } };
    // After a mere hang, the output has changed from what was last known, like any other.
    const isNewState = check?.isFailing ? check.isNew : check?.hadOutput;
    return { check, line: "", seen: isNewState ? this.seenInNewState(entry, room) : this.seenIn(entry, room) };
  }

  ofHighlights(highlights: string, room: number): string {
    return oneLine(this.linesOf(highlights).join(LINE_BREAK), room);
  }

  ofReply({ entry }: News, reply: string, isCut = false): Summary {
    const isTooLong = reply.length > MAX_REPLY_LENGTH;
    const start = this.withoutCommands(reply.slice(0, MAX_REPLY_LENGTH));
    const line = plainTextOf(start) + (isTooLong || isCut ? "…" : "");
    // An output that flaps happens to be one way when the model sees it, so an answer would read as a verdict.
    if (entry && (!line || entry.note?.kind === "flapping")) return this.ofEntry(entry, NEWS_ROOM);
    return this.withChange(entry, { line, isCut });
  }

  /** Replaces any of the loop's commands, as an error or the model may quote one. */
  withoutCommands(text: string): string {
    let safe = text;
    for (const [command, words] of this.safeWords) {
      // A command of one word has no arguments to hide.
      if (/\s/.test(command)) safe = safe.replaceAll(command, () => words || "…");
    }
    return safe;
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

  private ofOutput({ entry }: News, { text, exitCode }: Done): Summary {
    const line = this.excerptOf(text, NEWS_ROOM - 2 * SHORT_ROOM);
    const isStatusNews = exitCode !== 0 || (!line && !entry?.isChange);
    const output = { line, exitCode: isStatusNews ? exitCode : undefined };
    // A watched shell test changes only its exit status, and the command that it starts then says what that means.
    return line && entry && isOnlyStatus(entry.text)
      ? { check: entry.check, ...output }
      : this.withChange(entry, output);
  }

  /** Adds a watch's change to the answer to it. A follow's lines are left to the answer, if there is one. */
  private withChange(entry: JournalEntry | undefined, answer: Summary): Summary {
    const isAnswer = answer.line !== "" || answer.exitCode !== undefined;
    if (!entry || !(entry.isChange || entry.isBadStart || entry.check) || (this.config.follow && isAnswer))
      return answer;
    return { ...this.ofEntry(entry, isAnswer ? SHORT_ROOM : NEWS_ROOM), ...answer };
  }

  private seenIn({ text, highlights, isDiff, exitCode }: Entry, room: number): Seen {
    if (isDiff) return { diffs: this.diffsIn(text, room) };
    if (highlights && !this.fitsWhole(text, room)) return { text: this.ofHighlights(highlights, room) };
    return { text: this.excerptOf(text, room), exitCode };
  }

  /** As an outage starts or ends, only what its command prints now counts. Any other command keeps its diff. */
  private seenInNewState({ text, isDiff, exitCode, check }: Entry, wanted: number): Seen {
    const room = check?.isFailing ? wanted : Math.min(wanted, SHORT_ROOM);
    if (!isDiff) return { text: this.excerptOf(text, room), exitCode };
    const all = this.diffsIn(text, NEWS_ROOM);
    const others = this.config.watch.length > 1 ? all.filter(({ diff }) => !hasStatusChange(diff)) : [];
    const describe = ({ name, diff }: NamedDiff) => {
      const excerpt = this.excerptOf(addedLinesOf(diff), room);
      return excerpt && joined([name, excerpt], ": ");
    };
    const own = all.filter((diff) => !others.includes(diff));
    return { text: joined(own.map(describe), "; "), exitCode, diffs: others.length > 0 ? others : undefined };
  }

  /** With several watched commands, each one's diff has a name. */
  private diffsIn(diffs: string, room: number): NamedDiff[] {
    const { watch } = this.config;
    const sections = watch.length > 1 ? diffs.split(/^(?=@@ (?!line \d+ @@).* @@$)/m) : [diffs];
    return sections.map((section) => {
      const command = watch.find((watched) => section.startsWith(headingOf(watched)));
      const diff = this.withoutCommands(command ? section.slice(headingOf(command).length) : section);
      const name = command && (this.safeWords.get(command) ?? oneLine(command, MAX_NAME_LENGTH));
      return { name, diff: bounded(diff.replace(UNCHANGED_LINES, " \n"), 4 * room + SPARE_DIFF_BYTES) };
    });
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
