import type { LoopRun } from "../events/events.js";
import type { CheckState, NamedDiff, Summary } from "../events/facts.js";
import { LIMITS } from "../system/limits.js";
import { oneLine } from "../system/text/plain-text.js";
import { formatLength, formatMinute } from "../system/time/duration.js";
import { describeDiff } from "./diff.js";
import type { Wording } from "./en.js";
import { joined } from "./joined.js";

// Words news and its answer as one line, for a notification or a row of history.

/** The news leaves room in its notification for the name and the time. */
export const NEWS_ROOM = LIMITS.notification - 120;
/** A change that stands beside an answer, or among many others, gets this much room. */
export const SHORT_ROOM = 200;
/** A list shows this much of a summary. */
export const ROW_LENGTH = 100;
/** A longer change would push the answer that follows it out of sight. */
const LEADING_ROOM = 60;

type RowToDescribe = Pick<LoopRun, "result" | "gist"> & Partial<Pick<LoopRun, "quiet" | "blips" | "text">>;

/** Describes a row of history. A row that an earlier release saved may have only its `text`. */
export function describeRun(w: Wording, { result, quiet, blips, gist, text = "" }: RowToDescribe): string {
  if (result === "cancelled") return joined([w.interrupted, gist && describeSummary(w, gist)], w.punctuation.colon);
  if (blips !== undefined) return w.noConfirmedChange;
  if (!quiet || gist?.unconfirmed) return gist ? describeSummary(w, gist) : text;
  return describeSummary(w, { check: gist?.check, line: result === "skipped" ? w.noChange : w.sameAgain });
}

/** `room` is for the change. An answer is left whole, for the caller to cut. */
export function describeSummary(w: Wording, summary: Summary, room = ROW_LENGTH): string {
  const { check, earlierChanges, unconfirmed } = summary;
  const parts = [
    check && describeCheck(w, check),
    unconfirmed && w.notConfirmed(unconfirmed.times, unconfirmed.needed),
    earlierChanges && w.afterChanges(earlierChanges),
    describeNews(w, summary, room),
  ];
  // After a colon, the reason why a run has no answer would read as what the check has printed.
  const isOnlyError = summary.isError && !describeChange(w, summary, room);
  return joined(parts, isOnlyError ? ". " : ": ");
}

function describeCheck(w: Wording, check: CheckState): string {
  if (!check.isFailing) return w.okAgain(formatLength(check.afterMs));
  return check.isNew ? w.failing : describeOutage(w, check.since);
}

export const describeOutage = (w: Wording, since: string | undefined): string =>
  since ? w.failingSince(formatMinute(new Date(since))) : "";

/** A short change comes before its answer. A long one comes after it, where there is room. */
function describeNews(w: Wording, summary: Summary, room: number): string {
  const { line, exitCode, isCut, isError } = summary;
  const answer = joined([exitCode !== undefined && w.exitStatus(exitCode), isCut && w.cutReply, line], ": ");
  if (!answer) return describeChange(w, summary, room);
  // The reason why a run has no answer says nothing of its change, so even a long change leads, shortened.
  const change = describeChange(w, summary, isError ? LEADING_ROOM : SHORT_ROOM);
  if (isError || change.length <= LEADING_ROOM) return joined([change, answer], /[.!?…]$/.test(change) ? " " : ". ");
  return room > SHORT_ROOM ? `${answer} · ${change}` : answer;
}

function describeChange(w: Wording, { check, seen, note }: Summary, room: number): string {
  if (note) return oneLine(w.notes[note.kind](note.detail), room);
  // The state says that the check has failed, so its exit status is named only if it has printed nothing.
  const exitCode = check?.isFailing && seen?.text ? undefined : seen?.exitCode;
  const output = joined([exitCode && w.exitStatus(exitCode), oneLine(seen?.text ?? "", room)], ": ");
  return joined([output, seen?.diffs && describeDiffs(w, seen.diffs, room)], "; ");
}

function describeDiffs(w: Wording, diffs: NamedDiff[], room: number): string {
  const roomEach = Math.max(Math.min(room, SHORT_ROOM), Math.floor(room / diffs.length));
  const each = diffs.map(({ name, diff }) => joined([name, describeDiff(w, diff, roomEach)], w.punctuation.colon));
  return oneLine(joined(each, "; "), room) || w.outputChanged;
}
