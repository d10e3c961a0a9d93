import { LIMITS } from "../../system/limits.js";
import { clip, GAP } from "../../system/text/clip.js";
import { copyOf } from "../../system/text/plain-text.js";
import { now } from "../../system/time/duration.js";
import { type JournalEntry, MAX_TEXT_BYTES } from "../base/entry.js";
import { bestOf, type Piece, RANKS, standsOut } from "../filters/kinds/ranking.js";
import { bytesOf, firstOf, textOf } from "./pieces.js";

const LAST_BYTES = MAX_TEXT_BYTES / 4;
const NOTABLE_BYTES = MAX_TEXT_BYTES - LAST_BYTES;

/** Describes some followed lines for the user, in limited room. There must be at least one. */
export function entryOf(lines: readonly Piece[], seenAt = now()): JournalEntry {
  const highlights = highlightsOf(lines);
  const { cameAt } = highlights[0] ?? (lines[0] as Piece);
  return {
    seenAt,
    cameAt: new Date(cameAt).toISOString(),
    text: copyOf(excerptOf(lines)),
    highlights: textOf(firstOf(highlights, LIMITS.notification)),
    isChange: true,
    isDiff: false,
    isShown: false,
  };
}

/** Returns the lines that stand out, best first. Beside the line that met a condition, only errors do. */
function highlightsOf(lines: readonly Piece[]): Piece[] {
  const bestFirst = lines.filter(standsOut).sort((one, other) => other.rank - one.rank);
  const isDecided = bestFirst[0]?.rank === RANKS.decisive;
  return isDecided ? bestFirst.filter(({ rank }) => rank !== RANKS.news) : bestFirst;
}

/** Returns all the lines if they fit. Otherwise it returns those that stand out, and after a mark the last few. */
function excerptOf(lines: readonly Piece[]): string {
  if (bytesOf(lines) <= MAX_TEXT_BYTES) return textOf(lines);
  const notable = bestOf(lines.slice(0, -1).filter(standsOut), NOTABLE_BYTES);
  const mark = GAP.trimStart();
  return (
    clip(textOf(notable), NOTABLE_BYTES) + mark + clip(textOf(lines.slice(-1)), LAST_BYTES - Buffer.byteLength(mark))
  );
}
