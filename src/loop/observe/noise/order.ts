import { range } from "../pairing.js";

const FIELD = /^[\s-]*"?([\w -]{1,40}?)"? ?[:=](?![:/])/;
const TITLE = /^(?:\[[\w. "-]+\]|#{1,6} .+)$/;

/** The order of lines is noise, but not what a line belongs to. Gives the old lines that now belong elsewhere. */
export function movedElsewhere(old: string[], now: string[], partners: Int32Array): number[] {
  const before = headingsOf(old);
  const after = headingsOf(now);
  const isField = fieldsOf(old, now);
  const newIndexOf = (at: number) => partners[at] ?? -1;
  const keepsHeading = (at: number) => newIndexOf(before[at] as number) === after[newIndexOf(at)];
  const keepsNeighbour = (at: number) => [-1, 1].some((side) => partners[at + side] === newIndexOf(at) + side);
  return range(0, old.length).filter((at) => !keepsHeading(at) || (isField[at] && !keepsNeighbour(at)));
}

/** For each line, the line that it stands under, or -1. */
export function headingsOf(lines: string[]): number[] {
  const indents = lines.map((line) => line.search(/\S/));
  const indentOf = (at: number) => indents[at] ?? -1;
  const isMarked = (at: number) => /[:{[]$/.test(lines[at] as string) || TITLE.test(lines[at] as string);
  const standsUnder = (at: number, above: number) => {
    if (indentOf(at) > indentOf(above)) return !alignsNumber(lines[at] as string, lines[above] as string);
    // A marked heading whose lines are not indented lasts until the next one.
    const isFlatHeading = indentOf(above + 1) <= indentOf(above) && isMarked(above);
    return indentOf(at) === indentOf(above) && isFlatHeading && !isMarked(at);
  };

  const open: number[] = [];
  return lines.map((_, at) => {
    if (indentOf(at) < 0) return -1;
    while (open.length > 0 && !standsUnder(at, open.at(-1) as number)) open.pop();
    const heading = open.at(-1) ?? -1;
    open.push(at);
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
  if (names.some((name, at) => name !== nameOf(now[at]))) return [];
  const listed = new Set(names.filter((name, at) => name === names[at + 1]));
  const counts = new Map<string | undefined, number>();
  for (const name of names) if (name && !listed.has(name)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.map((name) => (counts.get(name) ?? 0) > 1);
}
