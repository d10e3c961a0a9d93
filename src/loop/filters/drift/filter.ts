import type { IgnoredValues } from "../../../events/facts.js";
import { copyOf } from "../../../system/text/plain-text.js";
import { elapsedBetween, type Look } from "../../output/look.js";
import { type CommandOutput, isSameBeyondLines } from "../../output/scan.js";
import type { ChangeFilter, Difference } from "../filter.js";
import { describeBreaks, ignoredValuesOf } from "./describe.js";
import { withoutKeyOrder } from "./json.js";
import { limitsIn } from "./limits.js";
import { type Line, tokenizeLike, tokenizeLine } from "./line.js";
import { addPartialCreeps, advanceRow, breaksOf, copyOfRow, isNewlyLearned, type LookTiming, type Row } from "./row.js";
import { pairRows } from "./rows.js";
import { HISTORY_LENGTH, medianOf } from "./rules.js";
import { restoreRow, type SavedDrift, saveRows } from "./saved.js";
import { isIgnored } from "./value-history.js";

/** Past this many values in one look, lines are compared as they are. */
const MAX_VALUES = 300_000;

/** Learns which values in one command's output keep moving, and ignores those until they break their pattern. */
export class DriftFilter implements ChangeFilter {
  private rows: Row[] = [];
  private looks = 0;
  private last?: Look;
  private baseline?: Look;
  private baselineLook = 0;
  /** The milliseconds between each of the last few looks and the one before it. */
  private gaps: number[] = [];
  private readonly limits: number[];

  /** A value that crosses a number in `prompt` is news. */
  constructor(prompt = "") {
    this.limits = limitsIn(prompt);
  }

  compare(look: Look): Difference | undefined {
    const lines = this.linesOf(look.output);
    const timing = this.timingOf(look);
    const known = this.rowsFor(lines);
    const changed = new Set<Row>();
    this.rows = lines.map((line, index) => {
      const row = known[index];
      if (row && advanceRow(row, line, timing, this.limits)) changed.add(row);
      return row ?? { line, since: timing.look, baseline: undefined, histories: [], breaks: undefined };
    });
    const hasCreep = this.rows.some((row) => row.breaks && breaksOf(row).some(({ rule }) => rule === "crept"));
    if (hasCreep) for (const row of this.rows) addPartialCreeps(row, timing.look);
    return this.differenceOf(look, changed);
  }

  private differenceOf(look: Look, changed: Set<Row>): Difference | undefined {
    const partners = new Int32Array(this.baseline?.output.compared.length ?? 0).fill(-1);
    let quietRows = 0;
    for (const [index, row] of this.rows.entries()) {
      if (!row.baseline || row.breaks || changed.has(row)) continue;
      partners[row.baseline.at] = index;
      quietRows++;
    }
    const before = this.baseline?.output;
    const hasSameRows = quietRows === this.rows.length && quietRows === partners.length;
    if (!before || (hasSameRows && isSameBeyondLines(before, look.output))) return undefined;
    const learned = ignoredValuesOf(this.rows, (row, column) => isNewlyLearned(row, column, this.baselineLook));
    return { before, pairing: { partners }, notes: describeBreaks(this.rows, learned.count), learned };
  }

  setBaseline(look: Look): void {
    for (const [index, row] of this.rows.entries()) {
      row.baseline = { line: row.line, at: index };
      row.breaks = undefined;
    }
    this.baseline = look;
    this.baselineLook = this.looks;
  }

  checkpoint(): () => void {
    const { looks, last } = this;
    const gaps = [...this.gaps];
    const rows = this.rows.map(copyOfRow);
    return () => {
      this.rows = rows;
      this.looks = looks;
      this.last = last;
      this.gaps = gaps;
    };
  }

  save(): SavedDrift | undefined {
    const rows = saveRows(this.rows);
    return rows && { looks: this.looks, toldLook: this.baselineLook, gaps: this.gaps, rows };
  }

  restore(baseline: Look, last: Look, saved: SavedDrift | undefined): void {
    if (saved?.rows.length !== last.output.compared.length) {
      this.compare(baseline);
      this.setBaseline(baseline);
      return;
    }
    const lines = this.linesOf(last.output);
    this.rows = saved.rows.map((row, index) => restoreRow(row, lines[index] as Line, baseline.output.compared));
    this.looks = saved.looks;
    this.baselineLook = saved.toldLook;
    this.gaps.push(...saved.gaps.slice(-HISTORY_LENGTH));
    this.baseline = baseline;
    this.last = last;
  }

  ignoredValues(): IgnoredValues {
    return ignoredValuesOf(this.rows, () => true);
  }

  private linesOf({ compared }: CommandOutput): Line[] {
    let room = MAX_VALUES;
    return compared.map((printed, index) => {
      const whole = { text: printed, parts: [printed.trim()], shape: printed, values: [] };
      if (room <= 0) return whole;
      const text = withoutKeyOrder(printed);
      const known = this.rows[index]?.line;
      const line = known?.text === text ? known : tokenizeCopy(text, known);
      room -= line.values.length + 1;
      return room < 0 ? whole : line;
    });
  }

  private timingOf(look: Look): LookTiming {
    const { last = look, baseline = look, gaps } = this;
    const gap = look.from - last.from;
    const usualGap = medianOf(gaps);
    if (this.last) gaps.push(gap);
    if (gaps.length > HISTORY_LENGTH) gaps.shift();
    this.last = look;
    this.looks++;
    const gapRatio = usualGap > 0 ? gap / usualGap : 1;
    return {
      look: this.looks,
      baselineLook: this.baselineLook,
      gapRatio,
      gaps,
      sinceLast: elapsedBetween(last, look),
      sinceBaseline: elapsedBetween(baseline, look),
    };
  }

  /** Returns, for each line, the known row that it continues, if any. */
  private rowsFor(lines: Line[]): (Row | undefined)[] {
    const { rows } = this;
    const isMoving = (index: number, column: number) => {
      const history = rows[index]?.histories[column];
      return history !== undefined && isIgnored(history);
    };
    const found = new Array<Row | undefined>(lines.length);
    for (const [index, partner] of pairRows({ lines: rows.map(({ line }) => line), isMoving }, lines).entries()) {
      if (partner >= 0) found[partner] = rows[index];
    }
    return found;
  }
}

/**
 * Tokenizes a copy of the line. A row may keep its line for long, and a slice would keep the whole output in memory.
 */
function tokenizeCopy(text: string, known: Line | undefined): Line {
  const copy = copyOf(text);
  return (known && tokenizeLike(known, copy)) ?? tokenizeLine(copy);
}
