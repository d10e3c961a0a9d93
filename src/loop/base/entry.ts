import type { Context } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { CheckState, Note } from "../../events/facts.js";
import { LIMITS } from "../../system/limits.js";
import { clip } from "../../system/text/clip.js";
import { fairShare } from "../../system/text/fair-share.js";
import { copyOf } from "../../system/text/plain-text.js";
import { formatDateTime } from "../../system/time/duration.js";

/** One look's news, as plain data that --state can save. */
export interface JournalEntry {
  /** When the look was taken, in ISO 8601. */
  seenAt: string;
  /** For followed lines, when the one that stands out most came, in ISO 8601. */
  cameAt?: string;
  /** A diff, new lines, or the whole output of a first look. */
  text: string;
  /** For followed lines, those that stand out, best first. */
  highlights?: string;
  /** This is false for a first look, which has nothing to differ from. */
  isChange: boolean;
  isDiff: boolean;
  /** The output is as before, and `text` only words this note on how it has behaved. */
  note?: Note;
  exitCode?: number;
  /** This is a first look, in which a command failed, or printed something and exited non-zero. */
  isBadStart?: boolean;
  /** The state of the check, if it is failing or has just ceased to. */
  check?: CheckState;
  /** The change says nothing new of an outage whose start has been passed on, and so does not ring. */
  isRepeat?: boolean;
  /** These followed lines include those of the entry before, which the user had not been shown. */
  renewsLast?: boolean;
  /** The user has been shown this entry without an answer, so only the model still needs it. */
  isShown: boolean;
  /** How many other changes were merged into this entry because the journal was full. */
  mergedCount?: number;
}

export const MAX_TEXT_BYTES = LIMITS.output / 2;
const TIME_LINE_BYTES = 24;

export const bounded = (text: string, bytes = MAX_TEXT_BYTES) => copyOf(clip(text, bytes));

/** Returns when an entry's news happened, as far as that is known. */
export const timeOf = ({ cameAt, seenAt }: JournalEntry): string => cameAt ?? seenAt;

export const timeLineOf = ({ seenAt }: JournalEntry): string => `[${formatDateTime(new Date(seenAt))}]\n`;

/**
 * Joins the entries, each under its time. If they are too long together, the long ones are shortened, so that none is left out.
 */
export function joinEntries(entries: JournalEntry[]): string {
  const sizes = entries.map(({ text }) => Buffer.byteLength(text));
  const share = fairShare(sizes, MAX_TEXT_BYTES - entries.length * TIME_LINE_BYTES);
  return entries.map((entry) => timeLineOf(entry) + withLineEnd(clip(entry.text, share))).join("");
}

/** Makes `later` hold both texts, so that `earlier` can be dropped. */
export function mergeInto(later: JournalEntry, earlier: JournalEntry): void {
  later.text = bounded(withLineEnd(earlier.text) + timeLineOf(later) + later.text);
  later.seenAt = earlier.seenAt;
  later.check ??= earlier.check;
  later.mergedCount = Number(earlier.isChange) + (earlier.mergedCount ?? 0) || undefined;
}

export function showEntry(ctx: Context, { text, isDiff, exitCode }: JournalEntry): Outcome {
  ctx.emit(isDiff ? { type: "message", text, format: "diff" } : { type: "output", text });
  if (exitCode && !isDiff) ctx.emit({ type: "message", text: ctx.session.wording.exitStatus(exitCode) });
  return { status: "done", text, exitCode };
}

const withLineEnd = (text: string) => (text.endsWith("\n") ? text : `${text}\n`);
