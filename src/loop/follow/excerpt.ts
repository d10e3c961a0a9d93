import { LIMITS } from "../../system/limits.js";
import { GAP } from "../../system/text/clip.js";
import { bounded, type JournalEntry, MAX_TEXT_BYTES } from "../base/entry.js";
import { bestOf, type Piece, RANKS, standsOut } from "../filters/kinds/ranking.js";
import { bytesOf, firstOf, textOf } from "./pieces.js";

/** Where lines must be left out, up to this much of the latest chatter stays, so that what stands out is not buried in it. */
const CHATTER_BYTES = 4096;
const MARK = GAP.trimStart();
const MARK_BYTES = Buffer.byteLength(MARK);

/** Describes some followed lines for the user, in limited room. There must be at least one. */
export function entryOf(lines: readonly Piece[], seenAt = new Date().toISOString()): JournalEntry {
  const highlights = highlightsOf(lines);
  const { cameAt } = highlights[0] ?? (lines[0] as Piece);
  return {
    seenAt,
    cameAt: new Date(cameAt).toISOString(),
    text: bounded(excerptOf(lines)),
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

function excerptOf(lines: readonly Piece[]): string {
  if (bytesOf(lines) <= MAX_TEXT_BYTES) return textOf(lines);
  const notable = lines.filter(standsOut);
  const wanted = bytesOf(notable) + (notable.length + 1) * MARK_BYTES + CHATTER_BYTES;
  const kept = new Set(bestOf(lines, Math.min(wanted, MAX_TEXT_BYTES - MARK_BYTES), MARK_BYTES));
  const startsGap = (index: number) => index === 0 || kept.has(lines[index - 1] as Piece);
  const markOf = (index: number) => (startsGap(index) ? MARK : "");
  return lines.map((piece, index) => (kept.has(piece) ? piece.text : markOf(index))).join("");
}
