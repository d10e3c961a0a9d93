import { EndpointFailure } from "../../chat/endpoint/faults/faults.js";
import type { Outcome } from "../../events/events.js";
import type { AlertParts, Ending, Trouble, TroubleSource } from "../../events/facts.js";
import { briefOf } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import { MINUTE } from "../../system/time/duration.js";
import type { LookResult, Tick } from "../base/tick.js";
import type { Plan } from "./plan.js";

export const MAX_FAILURES_IN_A_ROW = 3;
const MAX_BACK_OFF_MS = 10 * MINUTE;
/** Whoever starts or resumes a loop is taken to be there for this long. */
const ATTENDED_MS = MINUTE;
const MAX_REASON_LENGTH = 200;

/** Looks and runs are counted apart, or a command that hangs while the model is down would go unreported. */
type Part = "looks" | "runs";
type Failed = { outcome: Extract<Outcome, { status: "failed" }>; error: unknown };

/** Counts a loop's failures in a row, and decides whether they pause it, or it backs off and goes on. */
export class Health {
  counts = { looks: 0, runs: 0 };
  /** The last failure of each part, until that part has worked again. */
  readonly failures: Partial<Record<Part, Failed>> = {};
  /** Failures no longer pause the loop. A watch gets here as soon as its line has proved not to be wrong. */
  keepsGoing: boolean;
  /** When the next request may be sent, on the schedule's clock. */
  retryAt = -Infinity;
  /** The budget or the cap on model calls, once the loop has reached it and goes on without the model. */
  modelLimit?: Ending;
  /** The trouble of runs that has started or ended, and that the user has yet to be told of. Looks have `Outages`. */
  readonly changes: AlertParts[] = [];
  private startedAt = 0;

  constructor(private readonly plan: Plan) {
    this.keepsGoing = Boolean(plan.config.keepGoing);
  }

  get isFailing(): boolean {
    return this.counts.looks + this.counts.runs > 0;
  }

  /** The failure that has not ended yet. If both parts fail, it is the run's. */
  get openFailure(): Failed["outcome"] | undefined {
    return (this.failures.runs ?? this.failures.looks)?.outcome;
  }

  /** A line that has a state has run before, and nobody may be there to mend it. */
  restore(counts = this.counts): void {
    this.trustLine();
    this.counts = counts;
  }

  begin(): void {
    this.startedAt = Date.now();
    if (!this.keepsGoing) this.counts = { looks: 0, runs: 0 };
  }

  /** A look that --confirm holds back neither starts nor ends any trouble. */
  onLook({ blip }: LookResult): void {
    if (!blip) this.onSuccess("looks");
  }

  /** Counts a finished tick, whose run began at `ranAt` on the schedule's clock. */
  onTick(tick: Tick, ranAt: number): void {
    const { outcome, error, result, ranWithoutModel } = tick;
    if (outcome.status === "failed") this.onFailure(partOf(tick), { outcome, error });
    if (result === "ran") this.trustLine();
    if (result === "ran" && !ranWithoutModel) this.onSuccess("runs");
    // The first retry comes with the next tick, and each later one waits twice as long.
    const { runs } = this.counts;
    const backsOff = result === "failed" && tick.news && this.keepsGoing && runs > 1;
    if (backsOff) this.retryAt = ranAt + Math.min(MAX_BACK_OFF_MS, this.plan.schedule.minGapMs * 2 ** (runs - 1));
  }

  onFailure(part: Part, failed: Failed): void {
    const isAttended = this.isFailing || Date.now() - this.startedAt < ATTENDED_MS;
    const isWrongLine = isAttended && isMistake(part === "runs" && this.plan.body.callsModel, failed);
    if (!isWrongLine) this.trustLine();
    this.counts[part]++;
    this.failures[part] = failed;
    if (part === "runs" && this.keepsGoing && this.counts.runs === 1) this.changes.push({ trouble: this.trouble });
  }

  goOnWithoutModel(limit: Ending | undefined): void {
    if (!limit || this.modelLimit || !this.plan.outlastsBudget) return;
    this.modelLimit = limit;
    this.changes.push({ modelLimit: limit });
    // No later run could end an outage of the model.
    this.counts.runs = 0;
    this.failures.runs = undefined;
  }

  /** Ends the back-off by `time`. */
  retryBy(time: number): void {
    this.retryAt = Math.min(this.retryAt, time);
  }

  reasonToPause({ outcome }: Tick): Ending | undefined {
    if (outcome.status !== "failed" || this.keepsGoing) return undefined;
    if (isHopeless(outcome.cause)) return { kind: "hopeless", cause: outcome.cause };
    const times = this.counts.looks + this.counts.runs;
    return times >= MAX_FAILURES_IN_A_ROW ? { kind: "failing", times } : undefined;
  }

  /** Says whose fault it is that runs fail, and why. */
  get trouble(): Trouble | undefined {
    if (!this.failures.runs) return undefined;
    const { outcome, error } = this.failures.runs;
    const isOutage = error instanceof EndpointFailure && Boolean(error.hints.transient) && !error.hints.isBadCall;
    const reason = oneLine(briefOf(error ?? outcome.error), MAX_REASON_LENGTH);
    return { source: this.source, reason, isUnreachable: isOutage || outcome.cause === "no_model" };
  }

  private onSuccess(part: Part): void {
    if (part === "runs" && this.keepsGoing && this.counts.runs > 0) this.changes.push({ recovered: [this.source] });
    this.counts[part] = 0;
    this.failures[part] = undefined;
  }

  /** The counts start again, because the user has not been told of the failures so far as trouble. */
  private trustLine(): void {
    if (this.keepsGoing || !this.plan.outlastsFailures) return;
    this.keepsGoing = true;
    this.counts = { looks: 0, runs: 0 };
  }

  private get source(): TroubleSource {
    return this.plan.body.callsModel ? "model" : "command";
  }
}

/** A tick that has no news can have failed only in its look. */
const partOf = ({ news }: Tick): Part => (news ? "runs" : "looks");

const isHopeless = (cause: string) => cause === "auth" || cause === "quota" || cause === "no_model";

/** Whether a failure points to the line or the settings, rather than to an outage that will pass. */
function isMistake(isOfModel: boolean, { outcome, error }: Failed): boolean {
  if (!isOfModel) return outcome.cause !== "timeout";
  return isHopeless(outcome.cause) || (error instanceof EndpointFailure && error.hints.isNotFound === true);
}
