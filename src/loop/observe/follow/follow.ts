import { showNotice } from "../../../chat/context.js";
import type { Settings } from "../../../chat/settings.js";
import type { Ending, Repeats } from "../../../events/facts.js";
import type { LoopConfig } from "../../../events/loop-config.js";
import { messageOf } from "../../../system/failure.js";
import { LIMITS } from "../../../system/limits.js";
import type { ShellReport } from "../../../system/process/shell.js";
import { abridge } from "../../../system/text/abridge.js";
import { quote } from "../../../system/text/words.js";
import { Scope } from "../../../system/time/scope.js";
import type { LoopContext } from "../../context.js";
import { isLimitReached } from "../../endings/reasons.js";
import { Journal } from "../../journal/journal.js";
import type { ReadySchedule } from "../../schedule/ready.js";
import type { LookResult, News } from "../../tick.js";
import { containsLine, highestPriority } from "../conditions.js";
import { CommandWarnings, describeNotRun } from "../diagnostics/command-warnings.js";
import { ShellDiagnostics } from "../diagnostics/shell-diagnostics.js";
import { type EndCheck, type Observed, Observer } from "../observer.js";
import { newsOfBatch } from "./batch.js";
import { Intake } from "./intake.js";

const LULL_MS = 120;
/** A busy stream has no lulls, so its lines wait only this long for one. */
const PATIENCE_MS = 300;
const PROMPT_BYTES = LIMITS.output / 2;
const MAX_SHELL_ERROR_LENGTH = 1000;

/** Runs one command for as long as the loop lasts. Its lines are the news. */
export class FollowObserver extends Observer {
  override readonly journal = new Journal();
  private readonly diagnostics: ShellDiagnostics;
  private readonly warnings: CommandWarnings;
  private readonly intake: Intake;
  private readonly batchBytes: number;
  private ctx?: LoopContext;
  private stopCommand = () => {};
  private lull?: NodeJS.Timeout;
  private patience?: NodeJS.Timeout;
  /** Why no more lines will come. */
  private sealed?: Ending;
  private hasHandedOver = false;
  private savedAdditions = 0;

  constructor(
    private readonly command: string,
    private readonly config: LoopConfig,
    private readonly schedule: ReadySchedule,
    settings: Settings,
  ) {
    super();
    this.diagnostics = new ShellDiagnostics(command, settings);
    this.warnings = new CommandWarnings(config);
    this.intake = new Intake(config, this.diagnostics);
    this.batchBytes = batchBytesFor(config);
  }

  /** The last lines may take more than one tick. The verdict waits for them, but is never lost to a limit. */
  override reasonToEnd({ limit, tick, isWaitingForRetry }: EndCheck): Ending | undefined {
    const verdict = highestPriority(tick?.condition, this.sealed ?? this.intake.condition);
    if (!this.isBehind) return verdict;
    if (verdict?.kind === "exited") {
      const wouldBeLost = limit !== undefined && isLimitReached(limit);
      return wouldBeLost && verdict.exitCode !== 0 ? verdict : undefined;
    }
    const mayTryAgain = tick?.result === "failed" && !isWaitingForRetry;
    const isCatchingUp = !tick || tick.result === "ran" || mayTryAgain;
    return isCatchingUp && !limit ? undefined : verdict;
  }

  /** Silence is all that some streams have to say. */
  override get hasSeenAll(): boolean {
    return !this.isBehind;
  }

  override repeats(): Repeats {
    return this.intake.kinds.repeats("repeats");
  }

  override async open(ctx: LoopContext): Promise<void> {
    const scope = new Scope(ctx.signal);
    this.ctx = ctx;
    this.stopCommand = () => scope.abort("sealed");
    const onOutput = (text: string) => {
      this.intake.push(text);
      this.awaitLull();
    };
    const onReport = (report: ShellReport) => {
      this.diagnostics.onReport(report);
      this.awaitLull();
    };
    ctx.session.children.run({ script: this.command }, { signal: scope.signal, onOutput, onReport }).then(
      (exitCode) => this.guarded(() => this.onExit(exitCode)),
      (error) => {
        if (!scope.signal.aborted) this.seal({ kind: "broken", error: messageOf(error) });
      },
    );
  }

  override async look(ctx: LoopContext): Promise<LookResult> {
    const { journal } = this;
    this.recordWaitingLines(ctx);
    return { news: journal.news(), condition: journal.condition };
  }

  override recordWaitingLines(ctx: LoopContext): void {
    this.journal.record(this.nextBatch(ctx));
  }

  private nextBatch(ctx: LoopContext): News | undefined {
    const { condition } = this.journal;
    const { backlog } = this.intake;
    // A failure is told at once, not after as many requests as the lines before it would take.
    if (condition?.kind === "fail_on" && this.config.kind === "model") {
      backlog.keepOneBatch(this.batchBytes, (line) => containsLine(line, condition), condition.line);
    }
    const batch = backlog.peek(this.batchBytes);
    if (!batch) return undefined;
    // Should this run fail, the next try does not wait out the interval either.
    if (condition) this.schedule.hurry(this.schedule.minIntervalMs);
    return newsOfBatch(ctx, this.command, this.intake, batch, () => {
      this.hasHandedOver = true;
      this.release();
    });
  }

  override save(): Observed {
    return { followed: this.intake.remember() };
  }

  override restore(_ctx: LoopContext, { followed }: Observed): void {
    if (followed) this.intake.recall(followed);
    if (this.journal.condition) this.seal(this.journal.condition);
    this.release();
  }

  override close(): void {
    this.stopTimers();
    this.guarded(() => this.intake.flush());
    const lost = this.intake.backlog.abandon();
    const { ctx } = this;
    const repeats = this.intake.kinds.repeats("untold").lines;
    if (ctx && lost > 0) showNotice(ctx, "warning", ctx.session.wording.leftOver(lost));
    if (ctx && repeats > 0) showNotice(ctx, "info", ctx.session.wording.lastRepeats(repeats));
    if (ctx) this.passOnEnd(ctx);
    this.intake.recent = "";
    this.journal.clear();
  }

  /** So that "why did it fail?" has more to go on than the last batch. */
  private passOnEnd({ session }: LoopContext): void {
    const { recent, exitCode } = this.intake;
    if (exitCode === undefined || this.config.context === "fresh") return;
    const source = `recent lines from \`${this.command}\`, which has exited with status ${exitCode}`;
    session.conversation.attach(`$ ${this.command}`, { data: [{ source, text: abridge(recent, PROMPT_BYTES) }] });
  }

  private get isBehind(): boolean {
    const { backlog, condition } = this.intake;
    return !backlog.isEmpty || (condition !== undefined && !this.sealed);
  }

  private awaitLull(): void {
    clearTimeout(this.lull);
    this.lull = setTimeout(() => this.guarded(() => this.onPause(true)), LULL_MS);
    this.patience ??= setTimeout(() => this.guarded(() => this.onPause(false)), PATIENCE_MS);
  }

  private onPause(isLull: boolean): void {
    const { intake } = this;
    clearTimeout(this.patience);
    this.patience = undefined;
    if (!isLull) intake.closeStale();
    else if (intake.isMidBuffer) intake.closeEntry();
    else intake.flush();
    this.remark();
    this.askToSave();
    if (intake.condition) this.seal(intake.condition);
    else this.release();
  }

  private askToSave(): void {
    const { additions } = this.intake.backlog;
    if (additions > this.savedAdditions) this.onUnsaved?.();
    else this.onLearned?.();
    this.savedAdditions = additions;
  }

  private onExit(exitCode: number): void {
    const { intake, command, diagnostics } = this;
    intake.end(exitCode);
    const excerpt = intake.backlog.peek(PROMPT_BYTES);
    const hasSaidLittle = !this.hasHandedOver && excerpt.length < MAX_SHELL_ERROR_LENGTH;
    const hasFailed = intake.condition?.kind === "fail_on";
    if (hasSaidLittle && !hasFailed && diagnostics.couldNotRun(exitCode, excerpt)) {
      // The shell's complaint is for the user, and worth no model call.
      intake.backlog.abandon();
      const why = describeNotRun({ command, diagnostics, exitCode, excerpt });
      this.seal({ kind: "broken", error: `--follow ${quote(command)}: ${why}` });
      return;
    }
    this.remark();
    this.seal(intake.condition ?? { kind: "exited", exitCode });
  }

  private remark(): void {
    if (this.ctx && !this.ctx.signal.aborted) this.warnings.onFollowed(this.ctx, this.command, this.diagnostics);
  }

  private seal(ending: Ending): void {
    if (this.sealed || this.ctx?.signal.aborted) return;
    this.sealed = ending;
    this.stopCommand();
    this.stopTimers();
    if (ending.kind === "matched" || ending.kind === "fail_on") {
      this.journal.meet(ending);
      this.schedule.hurry(0);
    }
    this.release();
  }

  /** Tells the schedule whether there is anything to wake for. The last batch does not wait out the interval. */
  private release(): void {
    const { sealed, intake, schedule } = this;
    const isLast = sealed && (sealed === this.journal.condition || intake.backlog.bytes <= this.batchBytes);
    if (isLast) schedule.hurry(this.isBehind ? schedule.minIntervalMs : 0);
    schedule.setReady(!intake.backlog.isEmpty || sealed !== undefined);
  }

  /** A pattern can time out in a timer, where nobody would catch it. */
  private guarded(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.seal({ kind: "broken", error: messageOf(error) });
    }
  }

  private stopTimers(): void {
    for (const timer of [this.lull, this.patience]) clearTimeout(timer);
  }
}

function batchBytesFor({ kind, background, body }: LoopConfig): number {
  if (kind === "model") return PROMPT_BYTES;
  // A background block is held in memory until the foreground is free.
  return background && !body ? LIMITS.line : Infinity;
}
