import { range } from "../../output/pairing.js";

const FIELD = /^[\s-]*"?([\w -]{1,40}?)"? ?[:=](?![:/])/;
const TITLE = /^(?:\[[\w. "-]+\]|#{1,6} .+)$/;

/**
 * Returns the old lines that now stand under another heading or in another record. Other changes of order are noise.
 */
export function movedElsewhere(old: string[], now: string[], partners: Int32Array): number[] {
  const before = headingsOf(old);
  const after = headingsOf(now);
  const isField = fieldsOf(old, now);
  const newIndexOf = (index: number) => partners[index] ?? -1;
  const keepsHeading = (index: number) => newIndexOf(before[index] as number) === after[newIndexOf(index)];
  const keepsNeighbour = (index: number) => [-1, 1].some((side) => partners[index + side] === newIndexOf(index) + side);
  return range(0, old.length).filter((index) => !keepsHeading(index) || (isField[index] && !keepsNeighbour(index)));
}

/** Returns, for each line, the index of the heading that it stands under, or -1. */
export function headingsOf(lines: string[]): number[] {
  const indents = lines.map((line) => line.search(/\S/));
  const indentOf = (index: number) => indents[index] ?? -1;
  const isMarked = (index: number) => /[:{[]$/.test(lines[index] as string) || TITLE.test(lines[index] as string);
  const standsUnder = (index: number, above: number) => {
    if (indentOf(index) > indentOf(above)) return !alignsNumber(lines[index] as string, lines[above] as string);
    // A heading such as `[section]`, whose lines are not indented, lasts until the next heading.
    const isFlatHeading = indentOf(above + 1) <= indentOf(above) && isMarked(above);
    return indentOf(index) === indentOf(above) && isFlatHeading && !isMarked(index);
  };

  const open: number[] = [];
  return lines.map((_, index) => {
    if (indentOf(index) < 0) return -1;
    while (open.length > 0 && !standsUnder(index, open.at(-1) as number)) open.pop();
    const heading = open.at(-1) ?? -1;
    open.push(index);
    return heading;
  });
}

/** Whether a line's leading blanks only right-align a number, as in `ps` or `uniq -c`. */
function alignsNumber(line: string, above: string): boolean {
  const endOfFirstWord = (text: string) => /^\s*\S*/.exec(text)?.[0].length;
  return /^ +\d/.test(line) && endOfFirstWord(line) === endOfFirstWord(above);
}

/**
 * Marks the lines that are fields of records, such as `Status: up`: their name repeats, never twice in a row, and does
 * not move.
 */
function fieldsOf(old: string[], now: string[]): boolean[] {
  const nameOf = (line = "") => FIELD.exec(line)?.[1];
  const names = old.map((line) => nameOf(line));
  if (names.some((name, index) => name !== nameOf(now[index]))) return [];
  const listed = new Set(names.filter((name, index) => name === names[index + 1]));
  const counts = new Map<string | undefined, number>();
  for (const name of names) if (name && !listed.has(name)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.map((name) => (counts.get(name) ?? 0) > 1);
}
