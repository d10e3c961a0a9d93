// Finds the values in a line that can change without being news: times, durations and ids.

export interface Value {
  kind: "clock" | "duration" | "number" | "id";
  text: string;
  /** The index at which the value starts in its line. */
  at: number;
}

export interface ParsedLine {
  line: string;
  /** The text before, between and after the values, without the blanks before each. */
  parts: string[];
  values: Value[];
}

const UNIT = `(?:(?:nano|micro|milli|m)?sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|months?|years?|[nuµμm]s|[smhdwy])`;
export const AMOUNT = String.raw`(\d{1,12}(?:\.\d{1,9})?) ?(${UNIT})(?![a-z])`;
export const PHRASE = String.raw`(?:(?:[Aa]bout|[Oo]ver|[Aa]lmost|[Ll]ess than) )?(?:an?|[Aa] few) (second|minute|hour|day|week|month|year)s?\b|[Jj]ust now`;
export const MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
const DAY_NAME = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?";
const DATE = String.raw`${DAY_NAME}(?:\d{4}[-/.]\d\d[-/.]\d\d(?:T|,? )|\d\d?[ /](?:${MONTHS})[ /]\d{4}[ :]|(?:${MONTHS}) +\d\d?(?:,? \d{4},?)? )|\d{1,4}-`;
export const TIME = String.raw`(\d\d?):(\d\d)(?::(\d\d))?([.,]\d{1,9})?(?![\d:])( ?[AaPp][Mm]\b)?`;

const uncaptured = (pattern: string) => pattern.replace(/\((?!\?)/g, "(?:");
/**
 * Requires a label before a value. The lookbehind is placed after the value's first character, where it runs less
 * often.
 */
const labelled = (label: string) => `(?<=(?:${label})["']?(?: ?[:=] ?| #?|[#(-])["']?.)`;
const OF_ONE_RUN = String.raw`(?:(?<!(?:[Mm]erge|[Pp]ull)[-_ ]?)[Rr]eq(?:uest)?|REQUEST|[Tt]race|[Ss]pan|[Cc]orrelation|[Tt]hread)[-_ ]?[Ii][Dd]|[Tt]raceparent|[Cc][Ff]-[Rr](?:ay|AY)|\btid`;
const OF_A_THREAD = String.raw`\b(?:[Tt]hread|goroutine|ThreadId)|\(node|thread '[^']{1,200}' `;
const OF_A_TIME = String.raw`[_a-z](?:_[nmu]?s|Ms|_?[Ss]ec(?:ond)?s|_?[Mm]illis)|esponse_?[Tt]ime|[Xx]-[Rr]untime|\b(?:[Uu]ptime|[Aa]ge|took|latency|elapsed|duration)`;

const KINDS: [Value["kind"], string][] = [
  ["clock", `(?:${DATE})?${uncaptured(TIME)}|1\\d{9}(?:\\d{3}|\\.\\d{1,9})?(?![\\w.])`],
  [
    "duration",
    `(?:(?:about|over|almost) )?${uncaptured(AMOUNT)}(?:(?:,| and)? ?${uncaptured(AMOUNT)}){0,5}(?![\\w/])|${uncaptured(PHRASE)}`,
  ],
  [
    "id",
    String.raw`0x(?:[\da-f]{10,14}|0000[\dA-Fa-f]{12})\b|0x(?<=(?: at |@)0x)[\da-fA-F]{6,16}\b|\w${labelled(OF_ONE_RUN)}[\w=;:.-]{2,100}`,
  ],
  ["id", String.raw`\d${labelled(OF_A_THREAD)}\w*`],
  ["number", String.raw`\d${labelled(OF_A_TIME)}\d*(?:\.\d+)?(?![\w.])`],
];
const VALUE = new RegExp(`\\b(?<!\\d[.:])(?:${KINDS.map(([, pattern]) => `(${pattern})`).join("|")})`, "g");
const VALUE_HERE = new RegExp(VALUE, "y");
const MARK = "\0";

export function parseLine(line: string): ParsedLine {
  const values: Value[] = [];
  const parts: string[] = [];
  let from = 0;
  VALUE.lastIndex = 0;
  for (let match = VALUE.exec(line); match; match = VALUE.exec(line)) {
    values.push(toValue(match));
    parts.push(line.slice(from, match.index).trimEnd());
    from = VALUE.lastIndex;
  }
  parts.push(line.slice(from));
  return { line, parts, values };
}

/** Parses a line that has the same `parts` as a known one, several times faster than `parseLine`. */
export function parseLike({ parts }: ParsedLine, line: string): ParsedLine | undefined {
  const values: Value[] = [];
  let index = 0;
  for (const part of parts) {
    if (line.slice(index, index + part.length) !== part) return undefined;
    index += part.length;
    if (values.length === parts.length - 1) break;
    while (line[index] === " ") index++;
    const value = valueAt(line, index);
    if (!value) return undefined;
    values.push(value);
    index += value.text.length;
  }
  return index === line.length ? { line, parts, values } : undefined;
}

export function valueAt(line: string, index: number): Value | undefined {
  VALUE_HERE.lastIndex = index;
  const match = VALUE_HERE.exec(line);
  return match ? toValue(match) : undefined;
}

function toValue(match: RegExpExecArray): Value {
  const [kind] = KINDS[match.indexOf(match[0], 1) - 1] as (typeof KINDS)[0];
  return { kind, text: match[0], at: match.index };
}

/** Returns a line without its values and its padding, which is the part that must stay the same. */
export function shapeOf({ line, parts }: Pick<ParsedLine, "line" | "parts">): string {
  const shape = parts.join(MARK).trim().replace(/\0\s+/g, MARK).replace(PADDING, "$1");
  // Indentation is part of the shape, unless it only aligns a number or a table.
  const isAligned = line[0] !== " " || /^ +\d|\S {2}/.test(line);
  return isAligned ? shape : line.slice(0, line.search(/\S|$/)) + shape;
}

// Matches a run of blanks, or a rule that fills the terminal's width, but not a progress bar.
const PADDING = /([ \t=_─═⎯-])(?:(?<=[ \t])[ \t]+|(?<![[=-].)\1{2,}(?![>=-]))/g;
