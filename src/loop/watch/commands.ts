import { showNotice } from "../../chat/context.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { Failure, withBrief } from "../../system/failure.js";
import { quote } from "../../system/text/words.js";
import { Stopwatch } from "../../system/time/sleep.js";
import type { LoopContext } from "../base/context.js";
import { FailedCommand, INTERRUPTED, scanCommand, scanShell } from "../output/command.js";
import { CommandWarnings, describeNotRun, describeNotRunBriefly } from "../output/diagnostics/command-warnings.js";
import type { Look } from "../output/look.js";
import type { CommandOutput } from "../output/scan.js";

const SLOW_MS = 5000;

/** Runs the --watch commands, or under --changes the looped command, and warns of one that cannot do its job. */
export class WatchedCommands {
  readonly lines: string[];
  /** The clock by which looks are timed. */
  readonly clock = new Stopwatch();
  private readonly warnings: CommandWarnings;
  private hasHintedAtFollow = false;

  constructor(private readonly config: LoopConfig) {
    this.lines = config.changes ? [config.body] : config.watch;
    this.warnings = new CommandWarnings(config);
  }

  async run(ctx: LoopContext, isFirst: boolean): Promise<Look[]> {
    const { config, clock } = this;
    const looks: Look[] = [];
    for (const command of this.lines) {
      const from = clock.elapsed();
      const timer = isFirst ? setTimeout(() => this.hintAtFollow(ctx, command), SLOW_MS) : undefined;
      const scanning = config.changes ? scanCommand(ctx, command, config) : scanShell(ctx, command, config);
      try {
        const snapshot = await scanning;
        looks.push({ output: snapshot, from, to: clock.elapsed() });
      } catch (error) {
        const failure = looks.find(({ output }) => output.condition?.kind === "fail_on")?.output.condition;
        const cause = error instanceof Failure ? error : INTERRUPTED;
        throw failure ? new FailedCommand(cause, failure) : error;
      } finally {
        clearTimeout(timer);
      }
    }
    return looks;
  }

  failUnlessUntilOk(run: CommandOutput): void {
    if (this.config.untilOk && !run.diagnostics.isMalformed) return;
    const failure = new Failure("other", `--watch ${quote(run.command)}: ${describeNotRun(run)}`);
    throw withBrief(failure, describeNotRunBriefly(run));
  }

  warnAbout(ctx: LoopContext, run: CommandOutput, isFirst: boolean): void {
    const { changes, kind, body } = this.config;
    if (changes) {
      this.warnings.onLooped(ctx, run);
      return;
    }
    this.warnings.onWatched(ctx, run);
    const runsCommand = kind !== "model" && body !== "";
    if (runsCommand && isFirst) this.warnings.onUnseen(ctx, run);
  }

  private hintAtFollow(ctx: LoopContext, command: string): void {
    if (this.config.changes || this.hasHintedAtFollow) return;
    this.hasHintedAtFollow = true;
    showNotice(ctx, "info", ctx.session.wording.neverExits(quote(command)));
  }
}
