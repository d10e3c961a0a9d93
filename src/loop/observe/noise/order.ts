import { range } from "../pairing.js";

const FIELD = /^[\s-]*"?([\w -]{1,40}?)"? ?[:=](?![:/])/;
const TITLE = /^(?:\[[\w. "-]+\]|#{1,6} .+)$/;

/** The order of lines is noise, but not what a line belongs to. Gives the old lines that now belong elsewhere. */
export function movedElsewhere(old: string[], now: string[], partners: Int32Array): number[] {
  const before = headingsOf(old);
  const after = headingsOf(now);
  const isField = fieldsOf(old, now);
  const newIndexOf = (index: number) => partners[index] ?? -1;
  const keepsHeading = (index: number) => newIndexOf(before[index] as number) === after[newIndexOf(index)];
  const keepsNeighbour = (index: number) => [-1, 1].some((side) => partners[index + side] === newIndexOf(index) + side);
  return range(0, old.length).filter((index) => !keepsHeading(index) || (isField[index] && !keepsNeighbour(index)));
}

/** For each line, the line that it stands under, or -1. */
export function headingsOf(lines: string[]): number[] {
  const indents = lines.map((line) => line.search(/\S/));
  const indentOf = (index: number) => indents[index] ?? -1;
  const isMarked = (index: number) => /[:{[]$/.test(lines[index] as string) || TITLE.test(lines[index] as string);
  const standsUnder = (index: number, above: number) => {
    if (indentOf(index) > indentOf(above)) return !alignsNumber(lines[index] as string, lines[above] as string);
    // A marked heading whose lines are not indented lasts until the next one.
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

/** As in `ps` or `uniq -c`, where the blanks before a number are padding. */
function alignsNumber(line: string, above: string): boolean {
  const endOfFirstWord = (text: string) => /^\s*\S*/.exec(text)?.[0].length;
  return /^ +\d/.test(line) && endOfFirstWord(line) === endOfFirstWord(above);
}

/** Fields of records, like `Status: up`: their name comes again, never twice running, and always where it stood. */
function fieldsOf(old: string[], now: string[]): boolean[] {
  const nameOf = (line = "") => FIELD.exec(line)?.[1];
  const names = old.map((line) => nameOf(line));
  if (names.some((name, index) => name !== nameOf(now[index]))) return [];
  const listed = new Set(names.filter((name, index) => name === names[index + 1]));
  const counts = new Map<string | undefined, number>();
  for (const name of names) if (name && !listed.has(name)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.map((name) => (counts.get(name) ?? 0) > 1);
}
