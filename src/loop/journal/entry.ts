import { LIMITS } from "../../system/limits.js";
import { clip } from "../../system/text/clip.js";
import { copyOf } from "../../system/text/plain-text.js";
import { formatDateTime } from "../../system/time/duration.js";

/** One look's news, as plain data that --state can save. */
export interface Entry {
  /** ISO 8601. */
  seenAt: string;
  /** A diff, new lines, or the whole output of a first look. */
  text: string;
  /** False for a first look. */
  isChange: boolean;
  isDiff: boolean;
  exitCode?: number;
  /** The user has been shown it without an answer, so only the model still waits for it. */
  isShown: boolean;
}

const LONGEST_TEXT = LIMITS.output / 2;

export const bounded = (text: string) => copyOf(clip(text, LONGEST_TEXT));

export const timeLineOf = ({ seenAt }: Entry): string => `[${formatDateTime(new Date(seenAt))}]\n`;

/** Each text under its time. If they are too long together, the middle is left out and marked. */
export const joinEntries = (entries: Entry[]): string =>
  bounded(entries.map((entry) => timeLineOf(entry) + withLineEnd(entry.text)).join(""));

/** Makes `later` hold both texts, so that `earlier` can be dropped. */
export function mergeInto(later: Entry, earlier: Entry): void {
  later.text = bounded(withLineEnd(earlier.text) + timeLineOf(later) + later.text);
  later.seenAt = earlier.seenAt;
}

const withLineEnd = (text: string) => (text.endsWith("\n") ? text : `${text}\n`);
