import { notify } from "../../chat/context.js";
import { outputAsData } from "../../chat/message.js";
import type { Entry } from "../../chat/transcript/format.js";
import type { Outcome } from "../../events/events.js";
import type { Terms } from "../../events/terms.js";
import { Failure } from "../../system/failure.js";
import { shellsComplaint } from "../../system/process/shell-errors.js";
import { oneLine } from "../../system/text/plain-text.js";
import { quote } from "../../system/text/words.js";
import { Stopwatch } from "../../system/time/sleep.js";
import type { LoopContext } from "../context.js";
import type { News, Sight } from "../tick.js";
import { scanCommand, scanShell, showOutput } from "./command.js";
import { describeChange } from "./diff.js";
import { type Difference, type Look, NoiseFilter } from "./noise/filter.js";
import { noiseHintFor } from "./noise/hint.js";
import { Observer } from "./observer.js";
import { conditionOn, isSameOutput, type Snapshot } from "./scan.js";

const SLOW_MS = 5000;
const CHANGES_BEFORE_A_HINT = 3;

/** Compares output from tick to tick: that of the --watch commands, or under --changes of the looped command. */
export class WatchObserver extends Observer {
  private readonly clock = new Stopwatch();
  /** What the body last succeeded on. A change that could not be dealt with is so still a change on the next tick. */
  private baseline?: Look[];
  private filters: NoiseFilter[] = [];
  private changesRunning = 0;
  private hasHinted = false;
  private hasHintedAtFollow = false;
  private lastComplaint?: string;

  constructor(private readonly terms: Terms) {
    super();
    if (terms.ignoreNoise) this.filters = this.commands.map(() => new NoiseFilter());
  }

  override async look(ctx: LoopContext): Promise<Sight> {
    const { terms, baseline } = this;
    // Only a look that finds news belongs in the transcript.
    const entries: Entry[] = [];
    const looks = await this.runAll({ ...ctx, record: (entry) => entries.push(entry) });
    const seen = looks.map(({ snapshot }) => snapshot);
    const condition = conditionOn(seen, terms);
    if (!terms.changes && !condition && this.isStillMissing(ctx, seen)) return {};

    const differences = looks.map((look, at) => this.differenceOf(look, at));
    // What meets a condition is news, even if only a clock had to move for it.
    const isNews = !baseline || differences.some(Boolean) || condition;
    if (!isNews) {
      this.changesRunning = 0;
      return {};
    }

    for (const entry of entries) ctx.record(entry);
    const diffs = seen.map((now, at) => {
      const difference = differences[at];
      if (difference) return describeChange(difference.before, now, difference.pairing);
      const before = baseline?.[at]?.snapshot;
      return condition && before ? describeChange(before, now) : "";
    });
    const isThirdRunning = this.changesRunning + 1 === CHANGES_BEFORE_A_HINT;
    if (baseline && isThirdRunning && !condition) this.hint(ctx, baseline, looks);
    return { condition, news: this.newsOf(looks, diffs) };
  }

  override close(): void {
    this.baseline = undefined;
    this.filters = [];
  }

  private get commands(): string[] {
    return this.terms.changes ? [this.terms.body] : this.terms.watch;
  }

  /** From the baseline, for the command at `at`. */
  private differenceOf(look: Look, at: number): Difference | undefined {
    const filter = this.filters[at];
    if (filter) return filter.judge(look);
    const before = this.baseline?.[at]?.snapshot;
    return before && !isSameOutput(before, look.snapshot) ? { before } : undefined;
  }

  private newsOf(looks: Look[], diffs: string[]): News {
    const isFirst = this.baseline === undefined;
    const seen = looks.map(({ snapshot }) => snapshot);
    const data = seen.flatMap(({ command, excerpt, exitCode }, at) => {
      const output = outputAsData(command, excerpt, exitCode);
      const diff = diffs[at];
      return diff ? [output, { source: `diff of \`${command}\` since your last answer`, text: diff }] : [output];
    });
    const change = isFirst ? undefined : diffs.join("");
    return {
      data,
      change,
      isDiff: !isFirst,
      show: (ctx) => this.show(ctx, seen[0] as Snapshot, change),
      settle: () => {
        if (!isFirst) this.changesRunning++;
        this.baseline = looks;
        for (const [at, filter] of this.filters.entries()) filter.settle(looks[at] as Look);
      },
    };
  }

  private async runAll(ctx: LoopContext): Promise<Look[]> {
    const { terms, clock } = this;
    const looks: Look[] = [];
    for (const command of this.commands) {
      const from = clock.elapsed();
      const timer = setTimeout(() => this.hintAtFollow(ctx, command), SLOW_MS);
      const scanning = terms.changes ? scanCommand(ctx, command, terms, false) : scanShell(ctx, command, terms);
      const snapshot = await scanning.finally(() => clearTimeout(timer));
      looks.push({ snapshot, from, to: clock.elapsed() });
    }
    return looks;
  }

  /** Watched output is not shown, so a command that cannot run must not pass for one that says nothing new. */
  private isStillMissing(ctx: LoopContext, seen: Snapshot[]): boolean {
    const broken = seen.find(({ notRun }) => notRun);
    const about = ({ command }: Snapshot, words: string) => `--watch ${quote(command)}: ${oneLine(words, 200)}`;
    const failure = broken && about(broken, broken.excerpt.trim() || `exit status ${broken.exitCode}`);
    if (failure && (!this.terms.untilOk || broken.notRun === "syntax")) throw new Failure("other", failure);
    // A part that failed may be the very thing that is waited for, so it is only told.
    const inPart = seen.flatMap((one) => {
      const words = shellsComplaint(one.command, one.exitCode, one.excerpt);
      return words ? about(one, words) : [];
    });
    const complaint = failure ?? inPart[0];
    if (complaint && complaint !== this.lastComplaint) notify(ctx, "warning", complaint);
    this.lastComplaint = complaint ?? this.lastComplaint;
    return broken !== undefined;
  }

  private hintAtFollow(ctx: LoopContext, command: string): void {
    if (this.terms.changes || this.baseline || this.hasHintedAtFollow) return;
    this.hasHintedAtFollow = true;
    notify(ctx, "info", ctx.session.wording.neverExits(quote(command)));
  }

  private hint(ctx: LoopContext, before: Look[], now: Look[]): void {
    if (this.hasHinted) return;
    this.hasHinted = true;
    const hint = now.map((look, at) => noiseHintFor(before[at] as Look, look)).find(Boolean);
    const isUseful = !this.terms.ignoreNoise || hint?.remedy === "curl -s";
    if (hint && isUseful) notify(ctx, "info", ctx.session.wording.noisy(hint));
  }

  /** In full the first time, then as a diff. */
  private async show(ctx: LoopContext, now: Snapshot, diff: string | undefined): Promise<Outcome> {
    const { background, ignore } = this.terms;
    const isAllThere = now.isWhole && !background && ignore.length === 0 && now.lines.length > 0;
    if (diff === undefined) await showOutput(ctx, now, isAllThere ? `${now.lines.join("\n")}\n` : now.excerpt);
    else ctx.emit({ type: "message", text: diff, format: "diff" });
    return { status: "done", text: diff ?? now.excerpt, exitCode: now.exitCode };
  }
}
