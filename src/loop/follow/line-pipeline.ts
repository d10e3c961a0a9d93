import type { Condition } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import type { Mask, Masker } from "../../system/masking/masker.js";
import { Stopwatch } from "../../system/time/sleep.js";
import { Kinds } from "../filters/kinds/kinds.js";
import { RANKS, rankOf } from "../filters/kinds/ranking.js";
import type { Observed } from "../journal/observer.js";
import { ConditionMatcher, containsLine } from "../output/conditions.js";
import type { ShellDiagnostics } from "../output/diagnostics/shell-diagnostics.js";
import { Backlog } from "./backlog.js";
import { EntryGrouper } from "./entries.js";
import { areIgnored } from "./ignore.js";
import { LineCutter, type Lines } from "./lines.js";

const RECENT_LENGTH = 2 ** 19;

/**
 * Takes a stream's chunks to the backlog: it splits them into lines, tests conditions, masks, filters and ranks them.
 */
export class LinePipeline {
  readonly backlog = new Backlog();
  readonly kinds = new Kinds();
  /** The stream's last lines, including repeats, but not those that --ignore drops. */
  recent = "";
  exitCode?: number;
  private readonly matcher: ConditionMatcher;
  private readonly mask: Mask;
  private readonly cutter = new LineCutter();
  private readonly entries = new EntryGrouper((lines) => this.enqueue(lines));
  private readonly clock = new Stopwatch();
  /** When the latest lines came, on the stopwatch and on the wall clock. */
  private now = 0;
  private cameAt = 0;
  private lastEnded = -1;
  private lastOpen?: readonly string[];
  /** A condition whose line has not reached the backlog yet. That line is always passed on, even if it is a repeat. */
  private unqueuedCondition?: Condition;

  constructor(
    private readonly config: LoopConfig,
    private readonly diagnostics: ShellDiagnostics,
    private readonly masker: Masker,
    private readonly onSlowLine: (length: number) => void,
  ) {
    this.matcher = new ConditionMatcher(config, diagnostics, masker.mask);
    this.mask = masker.forStream();
  }

  get condition(): Condition | undefined {
    return this.matcher.metCondition(this.exitCode);
  }

  push(chunk: string): void {
    this.diagnostics.read(chunk);
    this.take(this.cutter.push(chunk));
  }

  /** Handles the command's exit, which also ends its last line. */
  end(exitCode: number): void {
    this.exitCode = exitCode;
    this.take(this.cutter.end());
    this.entries.close();
  }

  /** Passes on an unfinished line and an unfinished entry, once the stream has gone quiet. */
  flush(): void {
    this.take(this.cutter.flush());
    this.entries.close();
  }

  get isMidBuffer(): boolean {
    return this.cutter.isMidBuffer;
  }

  /** Passes on a line or an entry that was already unfinished at the last call, for a stream that never goes quiet. */
  closeStale(): void {
    const { cutter, entries } = this;
    const isLineStale = cutter.ended === this.lastEnded && !cutter.isMidBuffer;
    if (isLineStale) this.flush();
    else if (this.condition || entries.open === this.lastOpen) entries.close();
    this.lastOpen = entries.open;
    this.lastEnded = cutter.ended;
  }

  /** Passes on the current entry, but keeps waiting for the rest of an unfinished line. */
  closeEntry(): void {
    this.entries.close();
  }

  save(): NonNullable<Observed["followed"]> {
    const kinds = this.config.ignoreNoise ? this.kinds.save(this.clock.wallTimeAtZero) : [];
    return { ...this.backlog.save(), kinds };
  }

  restore(saved: NonNullable<Observed["followed"]>): void {
    this.backlog.restore(saved);
    this.kinds.restore(saved.kinds, this.clock.wallTimeAtZero);
  }

  private take({ lines: fresh, whole, isUnfinished, ended }: Lines): void {
    const { config } = this;
    const before = this.condition;
    if (ended !== undefined) this.matcher.addLines([ended]);
    if (whole.length > 0) this.matcher.addLines(whole, isUnfinished);
    if (this.condition !== before) this.unqueuedCondition = this.condition;

    // A line that came in parts is taken whole where its end alone would have no useful kind, or be half a secret.
    const [joined = ""] = whole;
    const maySplitSecret = joined !== (fresh[0] ?? "") && this.masker.mask(joined) !== joined;
    const lines = this.masked(maySplitSecret || (config.ignoreNoise && !isUnfinished) ? whole : fresh, isUnfinished);
    this.now = this.clock.elapsed();
    if (lines.length > 0) this.cameAt = Date.now();
    const isIgnored = config.ignore.length > 0 ? areIgnored(whole, config.ignore, this.onSlowLine) : [];
    const kept = lines.filter((_, index) => !isIgnored[index]);
    for (const line of kept) this.entries.push(line);
    if (kept.length > 0) this.recent += `${kept.join("\n")}\n`;
    if (this.recent.length > 2 * RECENT_LENGTH) this.recent = this.recent.slice(-RECENT_LENGTH);
  }

  private masked(lines: string[], isUnfinished = false): string[] {
    const text = lines.join("\n");
    // The mark of a cut makes the start of a secret count as one.
    const masked = isUnfinished ? this.mask(`${text}…`).replace(/…$/, "") : this.mask(text);
    return masked === text ? lines : masked.split("\n");
  }

  private enqueue(lines: string[]): void {
    const results = lines.map((line) => this.kinds.observe(line, this.now));
    const { unqueuedCondition } = this;
    const isDecisive =
      unqueuedCondition !== undefined &&
      "line" in unqueuedCondition &&
      lines.some((line) => containsLine(line, unqueuedCondition));
    if (isDecisive) this.unqueuedCondition = undefined;
    const isNews = isDecisive || results.some((result) => result.isNews);
    if (!isNews && this.config.ignoreNoise) {
      if (results[0]) this.kinds.countRepeat(results[0].kind);
      return;
    }
    const rank = isDecisive ? RANKS.decisive : Math.max(...results.map(rankOf));
    this.backlog.add(`${lines.join("\n")}\n`, rank, this.cameAt);
  }
}
