import { withoutKeyOrder } from "./json.js";
import { type Line, tokenizeLike, tokenizeLine } from "./line.js";
import { addBreak, breaksOf, type Row, type RowBreak } from "./row.js";
import type { ValueHistory } from "./value-history.js";

/** What --state saves of a drift filter, apart from the text of its looks. */
export interface SavedDrift {
  looks: number;
  toldLook: number;
  gaps: number[];
  /** There is one row for each line of the last look. */
  rows: SavedRow[];
}

interface SavedRow {
  since: number;
  /** How many values the line had, so that a line which is split differently after a restart is noticed. */
  values: number;
  /** The row's index in the baseline look. */
  told?: number;
  places: (ValueHistory | undefined)[];
  breaks: RowBreak[];
}

/** Nothing is saved past this many rows and value histories together. */
const MAX_SAVED_ITEMS = 20_000;

/** Returns the rows to save, or undefined if there are too many. */
export function saveRows(rows: Row[]): SavedRow[] | undefined {
  if (rows.reduce((sum, { histories }) => sum + 1 + histories.length, 0) > MAX_SAVED_ITEMS) return undefined;
  return rows.map((row) => {
    const { since, line, baseline, histories } = row;
    return { since, values: line.values.length, told: baseline?.at, places: histories, breaks: breaksOf(row) };
  });
}

export function restoreRow(saved: SavedRow, line: Line, baselineTexts: string[]): Row {
  const row: Row = { line, since: saved.since, baseline: undefined, histories: [], breaks: undefined };
  const index = saved.told ?? -1;
  const printed = baselineTexts[index];
  if (saved.values !== line.values.length) return row;
  if (printed !== undefined) {
    const text = withoutKeyOrder(printed);
    row.baseline = { line: tokenizeLike(line, text) ?? tokenizeLine(text), at: index };
  }
  row.histories = line.values.map((_, column) => saved.places[column]);
  for (const found of saved.breaks) if (found.column < line.values.length) addBreak(row, found);
  return row;
}
