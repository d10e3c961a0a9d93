import { notify } from "../../chat/context.js";
import type { Outcome } from "../../chat/events.js";
import { outputAsData } from "../../chat/message.js";
import type { Entry } from "../../chat/transcript/format.js";
import { Failure } from "../../system/failure.js";
import { oneLine } from "../../system/plain-text.js";
import { quote } from "../../system/words.js";
import type { Condition } from "../facts.js";
import type { Terms } from "../parse/spec.js";
import type { LoopContext, Observer, Sight } from "../parts.js";
import { scanCommand, scanShell, showOutput } from "./command.js";
import { conditionOn, type Snapshot } from "./scan.js";

/** Compares output from tick to tick: that of the --watch commands, or under --changes of the looped command. */
export class WatchObserver implements Observer {
  readonly looks = true;
  /** What the body last succeeded on. A change that could not be dealt with is so still a change on the next tick. */
  private baseline?: Snapshot[];
  private lastComplaint?: string;

  constructor(private readonly terms: Terms) {}

  async look(ctx: LoopContext): Promise<Sight> {
    const { terms, baseline } = this;
    const seen: Snapshot[] = [];
    // Only a look that finds news belongs in the transcript.
    const entries: Entry[] = [];
    const record = (entry: Entry) => void entries.push(entry);
    if (terms.changes) seen.push(await scanCommand({ ...ctx, record, keepReturns: true }, terms.body, terms, false));
    for (const command of terms.watch) seen.push(await scanShell(ctx, command, terms));

    const condition = conditionOn(seen, terms);
    if (!terms.changes && this.isStillMissing(ctx, seen, condition)) return {};
    if (seen.every(({ hash, exitCode }, at) => hash === baseline?.[at]?.hash && exitCode === baseline[at].exitCode)) {
      return { condition };
    }
    for (const entry of entries) ctx.record(entry);
    const differ = baseline && (await import("./diff.js"));
    const diffs = seen.map((now, at) => baseline?.[at] && differ?.describeChange(baseline[at], now));
    const data = seen.flatMap(({ command, excerpt, exitCode }, at) => [
      outputAsData(command, excerpt, exitCode),
      ...(diffs[at] ? [{ source: `diff of \`${command}\` since your last answer`, text: diffs[at] }] : []),
    ]);
    const change = baseline && diffs.join("");
    const show = (shown: LoopContext) => this.show(shown, seen[0] as Snapshot, change);
    const settle = () => {
      this.baseline = seen;
    };
    return { condition, news: { data, change, show, settle } };
  }

  close(): void {
    this.baseline = undefined;
  }

  /** Watched output is not shown, so a command that cannot run must not pass for one that says nothing new. */
  private isStillMissing(ctx: LoopContext, seen: Snapshot[], condition: Condition | undefined): boolean {
    const broken = seen.find(({ notRun }) => notRun);
    if (!broken || condition) return false;
    const complaint = `--watch ${quote(broken.command)}: ${oneLine(broken.excerpt, 200) || `exit status ${broken.exitCode}`}`;
    if (!this.terms.untilOk || broken.notRun === "syntax") throw new Failure("other", complaint);
    if (complaint !== this.lastComplaint) notify(ctx, "warning", complaint);
    this.lastComplaint = complaint;
    return true;
  }

  /** In full the first time, then as a diff. */
  private show(ctx: LoopContext, now: Snapshot, diff: string | undefined): Outcome {
    const { background, ignore } = this.terms;
    const isAllThere = now.isWhole && !background && ignore.length === 0 && now.lines.length > 0;
    if (diff === undefined) showOutput(ctx, now, isAllThere ? `${now.lines.join("\n")}\n` : now.excerpt);
    else ctx.emit({ type: "message", text: diff, format: "diff" });
    return { status: "done", text: diff ?? now.excerpt, exitCode: now.exitCode };
  }
}
