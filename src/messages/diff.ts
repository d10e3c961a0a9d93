import { oneLine } from "../system/text/plain-text.js";
import { sharedEnds } from "../system/text/shared-ends.js";
import type { Wording } from "./en.js";
import { joined } from "./joined.js";

// Puts a diff in one line, as `was → now`.

export const LINE_BREAK = " ↵ ";
/** When two long lines share a start, this many characters of it are shown before their difference. */
const CONTEXT_LENGTH = 20;
const MIN_CHANGE_LENGTH = 100;
const LONG_CHANGE_LENGTH = 200;
const STATUS_CHANGE = /^-exit status (\d+)\n\+exit status (\d+)\n/m;

/** The lines that went, and those that took their place. */
interface Change {
  was: string[];
  now: string[];
}

/** The line above a command's diff, when several commands are watched. */
export const headingOf = (command: string): string => `@@ ${oneLine(command, 100)} @@\n`;

/** Whether a diff has nothing but a change of exit status. */
export const isOnlyStatus = (diff: string): boolean => diff.replace(STATUS_CHANGE, "") === "";

export const hasStatusChange = (diff: string): boolean => STATUS_CHANGE.test(diff);

/** Returns the lines that a diff adds, or else its notes. */
export function addedLinesOf(diff: string): string {
  const lines = diff.replace(STATUS_CHANGE, "").split("\n");
  const added = lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
  const notes = lines.filter((line) => line.startsWith("[")).map((line) => line.slice(1, -1));
  return (added.length > 0 ? added : notes).join("\n");
}

/** Describes the diff of one command. A longer one than `room` is shortened, change by change. */
export function describeDiff(w: Wording, diff: string, room: number): string {
  const [status = "", statusWas, statusNow] = STATUS_CHANGE.exec(diff) ?? [];
  const lines = diff.replace(status, "").split("\n");
  const changes = status ? [withStatus(w, changesIn(lines), Number(statusWas), Number(statusNow))] : changesIn(lines);
  const describeAll = (length: number) => {
    const texts = changes.map((change) => describeChange(w, change, length));
    return [...new Set(texts)].join("; ");
  };
  const whole = describeAll(Infinity);
  const roomEach = Math.max(Math.min(room, MIN_CHANGE_LENGTH), room / changes.length);
  const text = whole.length <= room ? whole : describeAll(roomEach);

  // A note in brackets says why a change is news. One that opens the diff introduces it.
  const notes = lines.filter((line) => line.startsWith("["));
  const opening = diff.startsWith("[") ? notes.shift()?.slice(1, -1) : undefined;
  return oneLine(joined([opening, joined([text, ...notes], " ")], w.punctuation.colon), room);
}

function changesIn(lines: string[]): Change[] {
  const hunks: Change[] = [];
  let lastMark = "";
  for (const line of lines) {
    const mark = line.charAt(0);
    const continuesHunk = lastMark === "-" || (lastMark === "+" && mark === "+");
    lastMark = mark;
    if (mark !== "-" && mark !== "+") continue;
    if (!continuesHunk) hunks.push({ was: [], now: [] });
    const text = line.slice(1).trim().replace(/\s+/g, " ");
    if (text) hunks.at(-1)?.[mark === "-" ? "was" : "now"].push(text);
  }
  return hunks.flatMap(lineByLine);
}

/** Splits a hunk into one change for each line, if it replaces as many lines as it adds. */
function lineByLine({ was, now }: Change): Change[] {
  if (was.length !== now.length) return [{ was, now }];
  return was.map((line, index) => ({ was: [line], now: [now[index] as string] }));
}

/**
 * Merges the changes of a command whose exit status changed. A side names its status, unless that is 0 and it
 * has text.
 */
function withStatus(w: Wording, changes: Change[], statusWas: number, statusNow: number): Change {
  const side = (lines: string[], status: number) => {
    if (lines.length === 0) return [w.exitStatus(status)];
    return status === 0 ? lines : [w.exitStatus(status) + w.punctuation.colon + lines.join(LINE_BREAK)];
  };
  const linesWas = changes.flatMap(({ was }) => was);
  const linesNow = changes.flatMap(({ now }) => now);
  return { was: side(linesWas, statusWas), now: side(linesNow, statusNow) };
}

/** The sides of a long change start where they differ, and the new one gets most of the room. */
function describeChange(w: Wording, change: Change, room: number): string {
  const was = change.was.join(LINE_BREAK);
  const now = change.now.join(LINE_BREAK);
  if (!was) return w.linesCame(cut(now, room));
  if (!now) return w.linesWent(cut(was, room));
  // A value that has stopped moving is news with the same text on both sides.
  if (was === now) return cut(now, room);
  const whole = `${was} → ${now}`;
  if (whole.length <= Math.min(room, LONG_CHANGE_LENGTH)) return whole;

  const { head } = sharedEnds(was, now);
  const fromDifference = (text: string) => (head > CONTEXT_LENGTH ? `…${text.slice(head - CONTEXT_LENGTH)}` : text);
  const roomForWas = Math.min(room, LONG_CHANGE_LENGTH) / 3;
  return cut(`${cut(fromDifference(was), roomForWas)} → ${fromDifference(now)}`, room);
}

const cut = (text: string, room: number) => (text.length <= room ? text : oneLine(text, Math.floor(room)));
