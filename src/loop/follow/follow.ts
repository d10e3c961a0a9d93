import { showNotice } from "../../chat/context.js";
import type { SessionState } from "../../chat/state.js";
import type { Ending, Repeats } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { messageOf } from "../../system/failure.js";
import { LIMITS } from "../../system/limits.js";
import type { ShellReport } from "../../system/process/shell.js";
import { abridge } from "../../system/text/abridge.js";
import { quote } from "../../system/text/words.js";
import { Scope } from "../../system/time/scope.js";
import type { LoopContext } from "../base/context.js";
import type { JournalEntry } from "../base/entry.js";
import { isLimitReached } from "../base/reasons.js";
import type { LookResult, News } from "../base/tick.js";
import { type Piece, RANKS, standsOut } from "../filters/kinds/ranking.js";
import { Journal } from "../journal/journal.js";
import { type EndCheck, type Observed, Observer } from "../journal/observer.js";
import { highestPriority } from "../output/conditions.js";
import { CommandWarnings, describeNotRun, describeNotRunBriefly } from "../output/diagnostics/command-warnings.js";
import { ShellDiagnostics } from "../output/diagnostics/shell-diagnostics.js";
import type { ReadySchedule } from "../schedule/ready.js";
import { newsOfBatch } from "./batch.js";
import { LinePipeline } from "./line-pipeline.js";
import { countLines, firstOf, textOf } from "./pieces.js";
import { UnshownLines } from "./unshown.js";

const QUIET_MS = 120;
/** Lines are passed on when the stream goes quiet, or after this long if it never does. */
const MAX_BUSY_WAIT_MS = 300;
const PROMPT_BYTES = LIMITS.output / 2;
const MAX_SHELL_ERROR_LENGTH = 1000;

/** Runs one command for as long as the loop lasts. Its lines are the news. */
export class FollowObserver extends Observer {
  override readonly journal = new Journal({ savesEntries: false });
  private readonly diagnostics: ShellDiagnostics;
  private readonly warnings: CommandWarnings;
  private readonly pipeline: LinePipeline;
  private readonly unshown: UnshownLines;
  private readonly batchBytes: number;
  private ctx?: LoopContext;
  private stopCommand = () => {};
  private quietTimer?: NodeJS.Timeout;
  private busyTimer?: NodeJS.Timeout;
  /** Why no more lines will come, once that is so. */
  private streamEnd?: Ending;
  private hasPassedOnLines = false;
  private hasWarnedOfSlowLine = false;

  constructor(
    private readonly command: string,
    private readonly config: LoopConfig,
    private readonly schedule: ReadySchedule,
    { settings, masker }: SessionState,
  ) {
    super();
    this.diagnostics = new ShellDiagnostics(command, settings);
    this.warnings = new CommandWarnings(config);
    this.pipeline = new LinePipeline(config, this.diagnostics, masker, (length) => this.warnOfSlowLine(length));
    this.unshown = new UnshownLines(this.journal, this.pipeline.backlog);
    this.batchBytes = batchBytesFor(config);
  }

  /**
   * The ending waits until the last lines have been passed on, which may take several ticks, but a limit never replaces
   * it.
   */
  override reasonToEnd(check: EndCheck): Ending | undefined {
    const ending = highestPriority(check.tick?.condition, this.streamEnd ?? this.pipeline.condition);
    // The model's yes is about the lines that it has read, so it need not wait for the others.
    return this.isBehind && ending?.kind !== "judged" ? this.endingWhileBehind(ending, check) : ending;
  }

  private endingWhileBehind(ending: Ending | undefined, check: EndCheck): Ending | undefined {
    const { limit, tick, isWaitingForRetry, keepsFailing } = check;
    const cannotCatchUp = tick?.result === "failed" && (keepsFailing || this.journal.isModelLate);
    if (cannotCatchUp && !limit) return ending;
    if (ending?.kind === "exited") {
      const wouldBeLost = limit !== undefined && isLimitReached(limit);
      return wouldBeLost && ending.exitCode !== 0 ? ending : undefined;
    }
    const mayTryAgain = tick?.result === "failed" && !isWaitingForRetry;
    const isCatchingUp = !tick || tick.result === "ran" || mayTryAgain;
    return isCatchingUp && !limit ? undefined : ending;
  }

  override get isEnding(): boolean {
    return this.streamEnd !== undefined;
  }

  /** A stream with no output has not failed. */
  override get hasSeenAll(): boolean {
    return !this.isBehind;
  }

  override repeats(): Repeats {
    return this.pipeline.kinds.repeats("repeats");
  }

  override async open(ctx: LoopContext): Promise<void> {
    const scope = new Scope(ctx.signal);
    this.ctx = ctx;
    this.stopCommand = () => scope.abort("sealed");
    const onOutput = (text: string) => {
      this.pipeline.push(text);
      this.restartTimers();
    };
    const onReport = (report: ShellReport) => {
      this.diagnostics.onReport(report);
      this.restartTimers();
    };
    const options = { signal: scope.signal, isLineBuffered: true, onOutput, onReport };
    ctx.session.children.run({ script: this.command }, options).then(
      (exitCode) => this.catchingErrors(() => this.onExit(exitCode)),
      (error) => {
        if (!scope.signal.aborted) this.endStream({ kind: "broken", error: messageOf(error) });
      },
    );
  }

  override async look(): Promise<LookResult> {
    this.unshown.record();
    return {};
  }

  override news(): News | undefined {
    const { ctx, condition, pipeline } = this;
    const { backlog } = pipeline;
    if (condition?.kind === "fail_on" && this.config.kind === "model") this.keepOneBatch(condition.line);
    const batch = backlog.nextBatch(this.batchBytes);
    if (!ctx || batch.length === 0) return undefined;
    // If this run fails, its retry should not wait for the whole interval either.
    if (condition) this.schedule.hurry(this.schedule.minIntervalMs);
    const { end } = backlog;
    return newsOfBatch(ctx, this.command, pipeline, batch, () => this.onAnswered(end));
  }

  override takeUnshown(): JournalEntry[] {
    const text = this.unshown.take()?.text;
    if (text) this.ctx?.record({ type: "output", command: this.command, text, exitCode: null, aside: true });
    return super.takeUnshown();
  }

  /** A loop with no model is ended by its limits as asked, so only lines that stand out are worth showing after that. */
  override beforeEnding(): void {
    this.catchingErrors(() => this.pipeline.flush());
    if (this.config.kind === "model" || this.pipeline.backlog.unshown.some(standsOut)) this.unshown.record();
  }

  override get waitingLines(): readonly Piece[] {
    return this.pipeline.backlog.pieces;
  }

  override save(): Observed {
    return { followed: this.pipeline.save() };
  }

  override restore(_ctx: LoopContext, { followed }: Observed): void {
    if (followed) this.pipeline.restore(followed);
    this.unshown.restore();
    if (this.journal.condition) this.endStream(this.journal.condition);
    this.updateSchedule();
  }

  override close(): void {
    this.stopTimers();
    const { ctx } = this;
    const { backlog } = this.pipeline;
    this.linesLeft = countLines(backlog.pieces) + backlog.dropped;
    backlog.clear();
    const repeats = this.pipeline.kinds.repeats("untold").lines;
    if (ctx && repeats > 0) showNotice(ctx, "info", ctx.session.wording.lastRepeats(repeats));
    if (ctx) this.attachLastLines(ctx);
    this.pipeline.recent = "";
    this.journal.clear();
  }

  private onAnswered(end: number): void {
    this.unshown.onAnswered(end);
    this.hasPassedOnLines = true;
    this.updateSchedule();
  }

  /** Leaves one request's worth of lines, with the one that met --fail-on, because all of them could take many. */
  private keepOneBatch(failingLine: string): void {
    const { backlog } = this.pipeline;
    if (backlog.bytes <= this.batchBytes) return;
    const wasIgnored = !backlog.pieces.some(({ rank }) => rank === RANKS.decisive);
    if (wasIgnored) backlog.add(`${failingLine}\n`, RANKS.decisive, Date.now());
    backlog.keepBest(this.batchBytes);
  }

  /** Attaches the command's last lines to the next prompt, so that "why did it fail?" has more than the last batch. */
  private attachLastLines({ session }: LoopContext): void {
    const { recent, exitCode } = this.pipeline;
    if (exitCode === undefined || this.config.context === "fresh" || this.config.secretFile) return;
    const source = `recent lines from \`${this.command}\`, which has exited with status ${exitCode}`;
    session.conversation.attach(`$ ${this.command}`, { data: [{ source, text: abridge(recent, PROMPT_BYTES) }] });
  }

  private get isBehind(): boolean {
    const { backlog, condition } = this.pipeline;
    return !backlog.isEmpty || (condition !== undefined && !this.streamEnd);
  }

  private restartTimers(): void {
    clearTimeout(this.quietTimer);
    this.quietTimer = setTimeout(() => this.catchingErrors(() => this.onTimer(true)), QUIET_MS);
    this.busyTimer ??= setTimeout(() => this.catchingErrors(() => this.onTimer(false)), MAX_BUSY_WAIT_MS);
  }

  private onTimer(isQuiet: boolean): void {
    const { pipeline } = this;
    clearTimeout(this.busyTimer);
    this.busyTimer = undefined;
    if (!isQuiet) pipeline.closeStale();
    else if (pipeline.isMidBuffer) pipeline.closeEntry();
    else pipeline.flush();
    this.warnOfMissing();
    this.onLines?.();
    this.onLearned?.();
    if (pipeline.condition) this.endStream(pipeline.condition);
    else this.updateSchedule();
  }

  private onExit(exitCode: number): void {
    const { pipeline, command, diagnostics } = this;
    pipeline.end(exitCode);
    this.onLines?.();
    const excerpt = textOf(firstOf(pipeline.backlog.pieces, PROMPT_BYTES));
    const hasLittleOutput = !this.hasPassedOnLines && excerpt.length < MAX_SHELL_ERROR_LENGTH;
    const hasFailed = pipeline.condition?.kind === "fail_on";
    if (hasLittleOutput && !hasFailed && diagnostics.couldNotRun(exitCode, excerpt)) {
      // The shell's error goes to the user below, and is not worth a model call.
      pipeline.backlog.clear();
      const result = { command, diagnostics, exitCode, excerpt };
      const error = `--follow ${quote(command)}: ${describeNotRun(result)}`;
      this.endStream({ kind: "broken", error, brief: `--follow: ${describeNotRunBriefly(result)}` });
      return;
    }
    this.warnOfMissing();
    this.endStream(pipeline.condition ?? { kind: "exited", exitCode });
  }

  private warnOfMissing(): void {
    if (this.ctx && !this.ctx.signal.aborted) this.warnings.onFollowed(this.ctx, this.command, this.diagnostics);
  }

  private warnOfSlowLine(length: number): void {
    if (!this.ctx || this.hasWarnedOfSlowLine) return;
    this.hasWarnedOfSlowLine = true;
    const cause = `the --ignore pattern took too long on a line of ${length} characters, so such lines are not ignored`;
    const advice = "A pattern that starts with ^ is often faster.";
    showNotice(this.ctx, "warning", `--follow ${quote(this.command)}: ${cause}. ${advice}`);
  }

  private endStream(ending: Ending): void {
    if (this.streamEnd || this.ctx?.signal.aborted) return;
    this.streamEnd = ending;
    this.stopCommand();
    this.stopTimers();
    if (ending.kind === "matched" || ending.kind === "fail_on") {
      this.journal.meet(ending);
      this.schedule.hurry(0);
    }
    this.updateSchedule();
  }

  /** Tells the schedule whether a tick is needed. The last batch does not wait for the interval. */
  private updateSchedule(): void {
    const { streamEnd, pipeline, schedule } = this;
    const isLast = streamEnd && (streamEnd === this.journal.condition || pipeline.backlog.bytes <= this.batchBytes);
    if (isLast) schedule.hurry(this.isBehind ? schedule.minIntervalMs : 0);
    schedule.setReady(!pipeline.backlog.isEmpty || streamEnd !== undefined);
  }

  /**
   * Runs a timer's step, and ends the stream on an error. A pattern can time out there, where no caller would catch it.
   */
  private catchingErrors(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.endStream({ kind: "broken", error: messageOf(error) });
    }
  }

  private stopTimers(): void {
    for (const timer of [this.quietTimer, this.busyTimer]) clearTimeout(timer);
  }
}

function batchBytesFor({ kind, background, body }: LoopConfig): number {
  if (kind === "model") return PROMPT_BYTES;
  // A background loop's output stays in memory until the foreground is free, so its batches are limited.
  return background && !body ? LIMITS.line : Infinity;
}
