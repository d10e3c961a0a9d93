import { parseTimes } from "../noise/times.js";
import type { Value } from "./line.js";

/** A value as a number. Two measures can be compared if they have the same `unit`. */
export interface Measure {
  amount: number;
  /** The amount that the last printed digit stands for, such as 0.1 for `2.5`. */
  precision: number;
  unit: string;
}

const MAX_NUMBER_LENGTH = 60;
const BARE = /^-?\d+(?:\.\d+)?$/;
const WITH_UNIT = /^(-?\d+(?:\.(\d+))?(?:[eE][+-]?\d{1,2})?) ?([kKMGT]?)i?B?([A-Za-z%]{0,5})$/;
/** Matches thousands separators. A dot counts as one only if the number has at least two. */
const THOUSANDS =
  /[,\u00a0\u202f]|(?<=^\d{1,3})\.(?=\d{3}(?:\.\d{3})+$)|(?<=^\d{1,3}(?:\.\d{3})+)\.(?=\d{3}(?:\.\d{3})*$)/g;
const SCALES: Record<string, number> = { k: 2 ** 10, K: 2 ** 10, M: 2 ** 20, G: 2 ** 30, T: 2 ** 40 };

/** Parses a value as a number. Returns undefined for a token, such as an id. */
export function measureOf(value: Value): Measure | undefined {
  const { text, kind } = value;
  if (kind === "id" || text.length > MAX_NUMBER_LENGTH) return undefined;
  if (BARE.test(text)) {
    const point = text.indexOf(".");
    return { amount: Number(text), precision: point < 0 ? 1 : 10 ** (point + 1 - text.length), unit: "" };
  }
  if (kind !== "plain") {
    const [time] = parseTimes({ ...value, kind }, "");
    return time && { amount: time.seconds, precision: time.step, unit: "s" };
  }
  const [, digits, decimals = "", prefix = "", unit = ""] = WITH_UNIT.exec(text.replace(THOUSANDS, "")) ?? [];
  if (digits === undefined) return undefined;
  const scale = SCALES[prefix] ?? 1;
  return { amount: Number(digits) * scale, precision: scale / 10 ** decimals.length, unit };
}

/** Formats an amount in the unit in which `like` is written. */
export function formatLike(like: Value, amount: number): string {
  const [, digits = "", unit = ""] = /^(-?[\d.]+)(\D*)$/.exec(like.text.replace(THOUSANDS, "")) ?? [];
  const measure = measureOf(like);
  const scale = (measure?.amount ?? 0) / Number(digits);
  const format = (number: number) => number.toLocaleString("en", { maximumFractionDigits: number < 1 ? 5 : 2 });
  return Number.isFinite(scale) ? format(amount / scale) + unit : format(amount) + (measure?.unit ?? "");
}
