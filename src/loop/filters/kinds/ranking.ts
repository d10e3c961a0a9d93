import type { Kind } from "./kinds.js";

// The one ranking of followed lines. It decides wherever some of them must be left out.

/** States store these numbers. `decisive` is for the line that met a condition. */
export const RANKS = { common: 0, familiar: 1, commonError: 2, news: 3, error: 4, decisive: 5 } as const;

/** A kind is common once it has been seen more often than this. */
const COMMON_COUNT = 20;

/** Neighbouring lines of one rank that came at about the same time. */
export interface Piece {
  text: string;
  /** How many characters the backlog had been given before this piece. */
  start: number;
  rank: number;
  /** When its first line came, in milliseconds since 1970. */
  cameAt: number;
}

export function rankOf({ kind, isNews }: { kind: Kind; isNews: boolean }): number {
  const isCommon = !isNews && kind.seen > COMMON_COUNT;
  if (kind.isError) return isCommon ? RANKS.commonError : RANKS.error;
  if (isNews) return RANKS.news;
  return isCommon ? RANKS.common : RANKS.familiar;
}

export const standsOut = ({ rank }: Piece): boolean => rank >= RANKS.commonError;

/**
 * Returns the pieces that are kept in `bytes`, in their order: the highest ranks, and of each rank the latest. The best
 * is kept even if it is too long.
 */
export function bestOf(pieces: readonly Piece[], bytes: number): Piece[] {
  const bestFirst = pieces.toSorted((one, other) => other.rank - one.rank || other.start - one.start);
  const kept = new Set<Piece>();
  let room = bytes;
  for (const piece of bestFirst) {
    const size = Buffer.byteLength(piece.text);
    if (size > room && kept.size > 0) continue;
    kept.add(piece);
    room -= size;
  }
  return pieces.filter((piece) => kept.has(piece));
}
