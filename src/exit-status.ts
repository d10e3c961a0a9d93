import type { Session } from "./api.js";
import type { EndReason, LoopInfo, Outcome } from "./events/events.js";

/** How a loop ended, or paused. */
interface End {
  reason: EndReason | "paused";
  outcome: Outcome;
  /** It had a condition to wait for, which did not hold. */
  isUnmet: boolean;
  isBackground: boolean;
  /** The script's last line started it, or resumed it in the foreground. */
  isLastLines: boolean;
}

const causeOf = ({ outcome }: End) => (outcome.status === "failed" ? outcome.cause : undefined);
const isStoppedOrPaused = ({ reason }: End) => reason === "stopped" || reason === "paused";

/** Unless the last line itself went wrong, the first row that holds for any loop gives the status. */
const ROWS: { status: number; holds(end: End): boolean }[] = [
  { status: 1, holds: (end) => causeOf(end) === "paused" },
  { status: 1, holds: (end) => end.isLastLines && statusOf(end.outcome) === 1 },
  { status: 3, holds: (end) => end.isLastLines && end.isUnmet },
  { status: 1, holds: (end) => end.isBackground && (causeOf(end) === "fail_on" || causeOf(end) === "exited") },
  { status: 3, holds: (end) => end.isBackground && end.isUnmet && !isStoppedOrPaused(end) },
];

/** Follows a session's loops, to give a script its exit status. */
export class ExitStatus {
  /** Those that may yet go on, and those that the current line started. */
  private readonly ends = new Map<number, End>();
  /** The rows that hold for all other loops, which need not be kept. */
  private readonly held = new Set<(typeof ROWS)[number]>();
  private readonly lastLines = new Set<number>();

  constructor(session: Session) {
    session.subscribe((event) => {
      if (event.type === "loop_start") this.onStart(event.info);
      if (event.type === "loop_pause") this.onEnd(event.info, "paused", event.outcome);
      if (event.type === "loop_end") this.onEnd(event.info, event.reason, event.outcome);
    });
  }

  readonly beginLine = (): void => {
    this.lastLines.clear();
    for (const [id, end] of this.ends) {
      end.isLastLines = false;
      this.forgetIfOver(id, end);
    }
  };

  of(lastLine: Outcome): number {
    const ends = [...this.ends.values()];
    const row = ROWS.find((candidate) => this.held.has(candidate) || ends.some(candidate.holds));
    return statusOf(lastLine) || (row?.status ?? 0);
  }

  private onStart({ id, background }: LoopInfo): void {
    const isResumed = this.ends.has(id);
    this.ends.delete(id);
    if (!isResumed || !background) this.lastLines.add(id);
  }

  private onEnd({ id, background, facts }: LoopInfo, reason: End["reason"], outcome: Outcome): void {
    const isUnmet = facts.hasGoal && reason !== "condition";
    const end = { reason, outcome, isUnmet, isBackground: background, isLastLines: this.lastLines.has(id) };
    this.ends.set(id, end);
    this.forgetIfOver(id, end);
  }

  private forgetIfOver(id: number, end: End): void {
    if (end.reason === "paused" || end.isLastLines) return;
    this.ends.delete(id);
    for (const row of ROWS) if (row.holds(end)) this.held.add(row);
  }
}

function statusOf(outcome: Outcome): number {
  if (outcome.status === "cancelled") return 130;
  if (outcome.status === "done") return outcome.exitCode ? 1 : 0;
  if (outcome.cause === "usage") return 2;
  return outcome.cause === "unmet" ? 3 : 1;
}
