import { matchAt } from "../../../system/text/match-at.js";
import { type Value as NoiseValue, parseLine, shapeOf, valueAt } from "../noise/values.js";

// Splits a line into values and the text around them. A value is anything that has a digit or looks random.

export interface Value extends Omit<NoiseValue, "kind"> {
  /** A `plain` value is a number or a token that --ignore-noise does not recognize. */
  kind: NoiseValue["kind"] | "plain";
}

export interface Line {
  text: string;
  /** The text before, between and after the values, without blanks at its ends. */
  parts: string[];
  /** The line without its values. Two lines with the same shape differ only in their values. */
  shape: string;
  values: Value[];
}

const SIGN = String.raw`(?:(?<![\w.)\]-])-)?`;
const DIGITS = String.raw`(?:(?<!,)\d{1,3}(?:[,\u00a0\u202f]\d{3})+(?!,?\d)|\d+)(?:\.\d+)?(?:[eE][+-]\d+)?`;
const NUMBER = String.raw`${SIGN}${DIGITS}(?: [kKMGT]i?B| B|%)?(?![A-Za-z\d]|\.\d)`;
/** A token may contain dots, so that a version or an IP address is one value. */
const TOKEN = String.raw`[A-Za-z]{0,200}\d[A-Za-z\d]*(?:\.\d[A-Za-z\d]*)*|[a-f]{8,}(?![A-Za-z])`;
const PLAIN = new RegExp(String.raw`(?<![A-Za-z\d])(?:${NUMBER}|${TOKEN})`, "g");
const PLAIN_HERE = new RegExp(PLAIN, "y");
const BARE_NUMBER_HERE = /-?\d+(?:\.\d+)?(?![\w.,%\u00a0\u202f])/y;
const LONG_RUN = /[\w+/-]{16,}/g;
const RUN_HERE = /[\w+/-]+/y;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const WORDS = /[A-Za-z][a-z]{2,}|[A-Z]{4,}|[_+/-]/g;
/** The alphabets of random ids, from the narrowest to the widest. */
const ALPHABETS = [/^\d+$/, /^[\da-f]+$/, /^[\dA-F]+$/, /^[\da-z]+$/, /^[\dA-Z]+$/, /^[\w+/-]+$/];
const MIN_NONCE_LENGTH = 6;

export function tokenizeLine(text: string): Line {
  const joined = joinRandomRuns(text);
  const values: Value[] = [];
  const parts: string[] = [];
  let from = 0;
  const add = (kind: Value["kind"], index: number, length: number) => {
    parts.push(text.slice(from, index));
    from = index + length;
    values.push({ kind, at: index, text: text.slice(index, from) });
  };
  const addPlainUpTo = (end: number) => {
    const start = from;
    for (const match of joined.slice(start, end).matchAll(PLAIN)) add("plain", start + match.index, match[0].length);
  };
  for (const { kind, at, text: known } of parseLine(joined).values) {
    addPlainUpTo(at);
    add(kind, at, known.length);
  }
  addPlainUpTo(text.length);
  parts.push(text.slice(from));
  const trimmed = parts.map((part) => part.trim());
  return { text, parts: trimmed, shape: shapeOf({ line: text, parts: trimmed }), values };
}

/** Replaces each UUID or base64 string with one word of the same length, so that its dashes do not split it. */
function joinRandomRuns(text: string): string {
  const asOneWord = (run: string) => "x0".padEnd(run.length, "x");
  return text.replace(LONG_RUN, (run) => (isBase64(run) ? asOneWord(run) : run.replace(UUID, asOneWord)));
}

/** Base64 mixes upper and lower case, but unlike `CrashLoopBackOff` it is not mostly words. */
const isBase64 = (run: string) =>
  /[a-z\d][A-Z]/.test(run) && /[a-z]/.test(run) && run.replace(WORDS, "").length > run.length / 4;

/**
 * Tokenizes a line that has the same `parts` as a known one, many times faster than `tokenizeLine`. Returns undefined
 * for any other line.
 */
export function tokenizeLike(known: Line, text: string): Line | undefined {
  if (text === known.text) return known;
  const { parts, shape } = known;
  const values: Value[] = [];
  let position = afterBlanks(text, 0);
  const keepsIndent = position === afterBlanks(known.text, 0) || parts[0] === "";
  if (!keepsIndent) return undefined;
  for (let index = 0; ; index++) {
    const part = parts[index] as string;
    if (!text.startsWith(part, position)) return undefined;
    position = afterBlanks(text, position + part.length);
    const before = known.values[index];
    if (!before) return position === text.length ? { text, parts, shape, values } : undefined;
    const value = valueLike(before, text, position);
    if (!value) return undefined;
    values.push(value);
    position = afterBlanks(text, position + value.text.length);
  }
}

function valueLike(before: Value, text: string, index: number): Value | undefined {
  if (before.kind !== "plain") return valueAt(text, index);
  const number = matchAt(BARE_NUMBER_HERE, text, index);
  if (number) return { kind: "plain", at: index, text: number };
  if (valueAt(text, index)) return undefined;
  const run = matchAt(RUN_HERE, text, index);
  const found = couldFollowNonce(before.text, run) ? run : matchAt(PLAIN_HERE, text, index);
  return found ? { kind: "plain", at: index, text: found } : undefined;
}

/**
 * Whether `run` has the length and alphabet of the previous random id. Such an id sometimes happens to have no digit.
 */
function couldFollowNonce(nonce: string, run: string): boolean {
  if (run.length < MIN_NONCE_LENGTH || Math.abs(run.length - nonce.length) > 1) return false;
  return ALPHABETS.find((alphabet) => alphabet.test(nonce))?.test(run) ?? false;
}

function afterBlanks(text: string, from: number): number {
  let index = from;
  while (text[index] === " " || text[index] === "\t") index++;
  return index;
}
