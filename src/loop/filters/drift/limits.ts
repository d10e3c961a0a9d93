import { tokenizeLine, type Value } from "./line.js";
import { measureOf } from "./measure.js";
import { HISTORY_LENGTH } from "./rules.js";
import type { PatternBreak, ValueHistory } from "./value-history.js";

// Any number in a prompt may be a limit, so a value that crosses one is news, however it drifts.

const MAX_LIMITS = 20;
const MAX_LOOKS_NEEDED = 8;
const DECIMAL_SCALES: Record<string, number> = { k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12 };

/** Returns the amounts that the numbers in `text` may stand for. `1k` can be 1,000 or 1,024. */
export function limitsIn(text: string): number[] {
  const values = text.split("\n").flatMap((line) => tokenizeLine(line).values);
  const amounts = values.flatMap((value) => {
    const [, digits, prefix = ""] = /^([\d.]+) ?([kKMGT])B?$/.exec(value.text) ?? [];
    const decimal = digits ? [Number(digits) * (DECIMAL_SCALES[prefix] ?? 1)] : [];
    return [...amountsOf(value), ...decimal];
  });
  return [...new Set(amounts)].slice(0, MAX_LIMITS);
}

/** A duration counts both in seconds and as it is printed, as a limit of 500 can mean `500ms`. */
function amountsOf(value: Value): number[] {
  const measure = value.kind === "clock" ? undefined : measureOf(value);
  if (!measure) return [];
  return value.kind === "duration" ? [measure.amount, Number.parseFloat(value.text)] : [measure.amount];
}

/**
 * Returns a break once `value` is on another side of a limit than it was when last news. Each crossing that soon follows
 * another has to last twice as long, so that a value which hovers on a limit costs few calls.
 */
export function checkLimits(
  history: ValueHistory,
  told: Value,
  value: Value,
  limits: number[],
): PatternBreak | undefined {
  const isAcross = isAcrossAny(amountsOf(told), amountsOf(value), limits);
  if (!isAcross && !history.crossing) return undefined;
  history.crossing ??= { looksNeeded: 1, looksAcross: 0, calmLooks: 0 };
  const { crossing } = history;
  crossing.looksAcross = isAcross ? crossing.looksAcross + 1 : 0;
  crossing.calmLooks = isAcross ? 0 : crossing.calmLooks + 1;
  if (crossing.calmLooks >= HISTORY_LENGTH) history.crossing = undefined;
  if (crossing.looksAcross < crossing.looksNeeded) return undefined;

  crossing.looksAcross = 0;
  crossing.looksNeeded = Math.min(2 * crossing.looksNeeded, MAX_LOOKS_NEEDED);
  return { rule: "crossed", recent: amountsOf(told).slice(0, 1) };
}

/** A limit itself is a side of its own, because "over 500" and "at least 500" differ there. */
function isAcrossAny(before: number[], now: number[], limits: number[]): boolean {
  return now.some((amount, index) => {
    const earlier = before[index] ?? amount;
    return limits.some((limit) => Math.sign(earlier - limit) - Math.sign(amount - limit));
  });
}
