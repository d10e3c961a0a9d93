import type { Session } from "./api.js";
import type { EndReason, LoopInfo, Outcome } from "./events/events.js";

/** How a loop ended, or paused. */
interface End {
  reason: EndReason | "paused";
  outcome: Outcome;
  /** The loop waited for a condition that was never met. */
  isUnmet: boolean;
  isBackground: boolean;
  /** The script's last line started the loop, or resumed it in the foreground. */
  isFromLastLine: boolean;
}

const causeOf = ({ outcome }: End) => (outcome.status === "failed" ? outcome.cause : undefined);
const isStoppedOrPaused = ({ reason }: End) => reason === "stopped" || reason === "paused";

/** The first rule that applies to any loop gives the exit status, unless the last line itself failed. */
const RULES: { status: number; applies(end: End): boolean }[] = [
  { status: 1, applies: (end) => causeOf(end) === "paused" },
  { status: 1, applies: (end) => end.isFromLastLine && statusOf(end.outcome) === 1 },
  { status: 3, applies: (end) => end.isFromLastLine && end.isUnmet },
  { status: 1, applies: (end) => end.isBackground && (causeOf(end) === "fail_on" || causeOf(end) === "exited") },
  { status: 3, applies: (end) => end.isBackground && end.isUnmet && !isStoppedOrPaused(end) },
];

/** Follows a session's loops, to give a script its exit status. */
export class ExitStatus {
  /** The endings of paused loops, which may resume, and of the loops that the current line started. */
  private readonly ends = new Map<number, End>();
  /** The rules that applied to other loops, so that their endings need not be kept. */
  private readonly rulesApplied = new Set<(typeof RULES)[number]>();
  private readonly lastLineLoops = new Set<number>();

  constructor(session: Session) {
    session.subscribe((event) => {
      if (event.type === "loop_start") this.onStart(event.info);
      if (event.type === "loop_pause") this.onEnd(event.info, "paused", event.outcome);
      if (event.type === "loop_end") this.onEnd(event.info, event.reason, event.outcome);
    });
  }

  readonly beginLine = (): void => {
    this.lastLineLoops.clear();
    for (const [id, end] of this.ends) {
      end.isFromLastLine = false;
      this.forgetIfOver(id, end);
    }
  };

  /** `isVerdict` says that a condition has ended every loop of the last line. */
  of(lastLine: Outcome): { status: number; isVerdict: boolean } {
    const ends = [...this.ends.values()];
    const rule = RULES.find((candidate) => this.rulesApplied.has(candidate) || ends.some(candidate.applies));
    const lastEnds = ends.filter(({ isFromLastLine }) => isFromLastLine);
    const isVerdict = lastEnds.length > 0 && lastEnds.every(({ reason }) => reason === "condition");
    return { status: statusOf(lastLine) || (rule?.status ?? 0), isVerdict };
  }

  private onStart({ id, background }: LoopInfo): void {
    const isResumed = this.ends.has(id);
    this.ends.delete(id);
    if (!isResumed || !background) this.lastLineLoops.add(id);
  }

  private onEnd({ id, background, facts }: LoopInfo, reason: End["reason"], outcome: Outcome): void {
    const isUnmet = facts.hasGoal && reason !== "condition";
    const end = { reason, outcome, isUnmet, isBackground: background, isFromLastLine: this.lastLineLoops.has(id) };
    this.ends.set(id, end);
    this.forgetIfOver(id, end);
  }

  private forgetIfOver(id: number, end: End): void {
    if (end.reason === "paused" || end.isFromLastLine) return;
    this.ends.delete(id);
    for (const rule of RULES) if (rule.applies(end)) this.rulesApplied.add(rule);
  }
}

function statusOf(outcome: Outcome): number {
  if (outcome.status === "cancelled") return 130;
  if (outcome.status === "done") return outcome.exitCode || outcome.isCut ? 1 : 0;
  if (outcome.cause === "usage") return 2;
  return outcome.cause === "unmet" ? 3 : 1;
}
