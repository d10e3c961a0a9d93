import { range } from "../pairing.js";

const FIELD = /^[\s-]*"?([\w -]{1,40}?)"? ?[:=](?![:/])/;
const TITLE = /^(?:\[[\w. "-]+\]|#{1,6} .+)$/;

/** The order of lines is noise, but not what a line belongs to. Gives the old lines that now belong elsewhere. */
export function movedElsewhere(old: string[], now: string[], partners: Int32Array): number[] {
  const before = headingsOf(old);
  const after = headingsOf(now);
  const isField = fieldsOf(old, now);
  const placeOf = (at: number) => partners[at] ?? -1;
  const keepsHeading = (at: number) => placeOf(before[at] as number) === after[placeOf(at)];
  const keepsNeighbour = (at: number) => [-1, 1].some((side) => partners[at + side] === placeOf(at) + side);
  return range(0, old.length).filter((at) => !keepsHeading(at) || (isField[at] && !keepsNeighbour(at)));
}

interface Heading {
  at: number;
  indent: number;
  isFlat: boolean;
}

/** For each line, the line that it stands under, or -1. */
function headingsOf(lines: string[]): number[] {
  const indentOf = (at: number) => (lines[at] ?? "").search(/\S/);
  const open: Heading[] = [];
  return lines.map((line, at) => {
    const indent = indentOf(at);
    if (indent < 0) return -1;
    const isHeading = /[:{[]$/.test(line) || TITLE.test(line);
    const closes = (heading: Heading | undefined) => {
      if (!heading) return false;
      // A heading whose lines are not indented lasts until the next heading.
      return heading.indent === indent ? isHeading || !heading.isFlat : heading.indent > indent;
    };
    while (closes(open.at(-1))) open.pop();
    const heading = open.at(-1)?.at ?? -1;
    if (isHeading) open.push({ at, indent, isFlat: indentOf(at + 1) <= indent });
    return heading;
  });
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
