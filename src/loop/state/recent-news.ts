import type { Context } from "../../chat/context.js";
import type { DataBlock } from "../../chat/message.js";
import type { LoopRun } from "../../events/events.js";
import { en } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { describeFlaw } from "../../messages/loop.js";
import { describeCalls } from "../../messages/status.js";
import { LIMITS } from "../../system/limits.js";
import { clip } from "../../system/text/clip.js";
import { oneLine } from "../../system/text/plain-text.js";
import { DAY, formatDateTime } from "../../system/time/duration.js";
import { isBlip } from "../history/history.js";
import type { SavedState } from "./format.js";
import { type SavedLoop, savedLoopsIn } from "./saved-loops.js";
import { textOfSavedWaiting } from "./saved-news.js";

// Summarizes the recent news of the loops in the --state folder, in limited space, for a question such as "what
// happened?".

const MAX_BYTES = LIMITS.output / 2;
const MAX_RECENT_LOOPS = 50;
/** A few loops that have not run for a day are included too, in case the question comes after a weekend. */
const MAX_OLD_LOOPS = 3;
/** The space reserved for a loop's subject, its status, and the lines that say what is left out. */
const FRAME_BYTES = 400;
const MIN_ROW_BYTES = 200;
/** The space reserved for a row's time and result. */
const HEADING_BYTES = 60;
const UNCHANGED_LINE = /^(?: .*|@@ line \d+ @@)\n/gm;

export function attachRecentNews(ctx: Context, dir: string): void {
  const all = savedLoopsIn(ctx, dir).filter(({ saved }) => !saved.isPrivate && hasNews(saved));
  const latestFirst = all.toSorted((one, other) => lastTickOf(other).localeCompare(lastTickOf(one)));
  const recentCount = latestFirst.filter((loop) => isRecent(lastTickOf(loop))).length;
  const chosen = latestFirst.slice(0, Math.min(MAX_RECENT_LOOPS, recentCount + MAX_OLD_LOOPS));
  if (chosen.length === 0) return;

  const each = all.filter((loop) => chosen.includes(loop)).map((loop) => newsOf(loop, MAX_BYTES / chosen.length));
  const others = latestFirst.slice(chosen.length);
  const data = [...each.map((news) => news.data), ...describeOthers(others)];
  const { wording } = ctx.session;
  const isCut = others.length > 0 || each.some((news) => news.isCut);
  const note = wording.newsAttached(chosen.length) + (isCut ? `\n${wording.newsWasCut}` : "");
  ctx.conversation.attach("remembered loops", { data, note });
}

function describeOthers(others: SavedLoop[]): DataBlock[] {
  const [latest] = others;
  if (!latest) return [];
  const text = `${others.length} more loop(s) are left out. None of them has run since ${localTime(lastTickOf(latest))}.`;
  return [{ source: "other loops", text }];
}

function newsOf(loop: SavedLoop, bytes: number): { data: DataBlock; isCut: boolean } {
  const { saved, isRunning } = loop;
  const unanswered = textOfSavedWaiting(saved);
  const waiting = unanswered && `Seen, and not yet answered:\n${clip(unanswered, bytes / 4)}`;
  const { lines, isCut } = describeHistory(saved.history, bytes - FRAME_BYTES - Buffer.byteLength(waiting));
  const ending = saved.run.ending ? `has ended. ${oneLine(saved.run.ending.why, 100)}`.trim() : "was cut off";
  const status = `It last ran at ${localTime(lastTickOf(loop))}, and ${isRunning ? "is still running" : ending}`;
  const commands = saved.commands.map((command) => `\`${command}\``);
  const subject = oneLine([saved.name && `"${saved.name}"`, ...commands, saved.prompt].join(" "), 150);
  const source = `history of the loop ${subject}; local time is now ${formatDateTime(new Date())}`;
  return { data: { source, text: [...lines, waiting, status].filter(Boolean).join("\n") }, isCut };
}

/**
 * Describes the last day's rows. If they do not all fit, the first and last ones stay, and one line counts the rest.
 */
function describeHistory(history: LoopRun[], bytes: number): { lines: string[]; isCut: boolean } {
  const eventful = history.filter((row) => !row.quiet || isBlip(row));
  const rows = eventful.filter((row) => row === eventful.at(-1) || isRecent(row.at));
  const fitting = Math.min(rows.length, Math.max(1, Math.floor(bytes / MIN_ROW_BYTES)));
  const headCount = Math.floor(fitting / 3);
  const leftOut = rows.splice(headCount, rows.length - fitting);
  const lines = rows.map((row, index) => describeRow(row, rows[index - 1], bytes / fitting - HEADING_BYTES));
  if (leftOut.length > 0) lines.splice(headCount, 0, describeGap(leftOut));

  const [first] = history;
  const hasLostItsStart = first !== undefined && first.iteration > 1 && isRecent(first.at);
  if (hasLostItsStart)
    lines.unshift(`[the ${first.iteration - 1} iteration(s) before ${localTime(first.at)} are no longer on record]`);
  return { lines, isCut: leftOut.length > 0 || hasLostItsStart };
}

function describeGap(rows: LoopRun[]): string {
  const [from, to] = [rows[0], rows.at(-1)].map((row) => localTime((row as LoopRun).at));
  return `[${rows.length} iteration(s) from ${from} to ${to} are left out]`;
}

function describeRow(row: LoopRun, previous: LoopRun | undefined, bytes: number): string {
  const { at, result, steps, answer, text } = row;
  if (isBlip(row)) return `[${localTime(at)}] ${clip(text, bytes).trimEnd()}`;
  const change = describeChange(row, previous, bytes / 2);
  const parts = [change, describeCalls(en, steps), answer && `=> ${answer}`].filter(Boolean);
  const shortParts = parts.map((part) => clip(part, bytes / parts.length).trimEnd());
  return [joined([`[${localTime(at)}] ${result}`, describeFlaw(en, row)], ", "), ...shortParts].join("\n");
}

/** A retry does not repeat its change, which would read as new. A long diff loses its unchanged lines first. */
function describeChange({ change, isDiff }: LoopRun, previous: LoopRun | undefined, bytes: number): string {
  const isRetry = previous?.result === "failed" && previous.change === change;
  if (change && isRetry) return "(another try on the same news)";
  const isLongDiff = isDiff && Buffer.byteLength(change) > bytes;
  return isLongDiff ? change.replace(UNCHANGED_LINE, "") : change;
}

const hasNews = (saved: SavedState) => saved.history.length > 0 || textOfSavedWaiting(saved) !== "";
const lastTickOf = ({ saved }: SavedLoop) => saved.history.at(-1)?.lastAt ?? saved.savedAt;
const isRecent = (iso: string) => Date.now() - Date.parse(iso) < DAY;
const localTime = (iso: string) => formatDateTime(new Date(iso));
