import type { CheckState, Outage, Seen, Summary } from "../../events/facts.js";

const MAX_KEPT = 300;
const MAX_OUTPUTS = 20;
const HUNG = { kind: "hung", detail: "" } as const;

export interface SavedOutages {
  all: Outage[];
  isPassedOn: boolean;
}

/** The one fact about a watch's check: it is failing since some time, or it works. Past outages are kept too. */
export class Outages {
  private all: Outage[] = [];
  /** The start of an outage has been passed on, and its end has not. */
  private isPassedOn = false;
  private outputAtEnd?: Seen;

  get current(): Outage | undefined {
    return currentOf(this.all);
  }

  /** The state that goes with any news during an outage. */
  get ongoing(): CheckState | undefined {
    const { current } = this;
    return current && { isFailing: true, since: current.since, isNew: false };
  }

  /** Notes a look that has failed. The first failing output explains an outage that began without any. */
  onFailure(failure: Omit<Outage, "until">): void {
    const { current } = this;
    if (!current) this.all = [...this.all, failure].slice(-MAX_KEPT);
    else if (!current.hasOutput && failure.hasOutput) this.update({ ...failure, since: current.since });
  }

  /** Notes the key of an output that is news in the current outage, and returns whether it has been that before. */
  addOutput(key: string): boolean {
    const { current } = this;
    const { outputs = [] } = current ?? {};
    if (outputs.includes(key)) return true;
    if (current) this.update({ ...current, outputs: [...outputs, key].slice(-MAX_OUTPUTS) });
    return false;
  }

  /** Ends the current outage. `output` is what the check prints now. */
  end(until: string, output: Seen): void {
    const { current } = this;
    if (current) this.update({ ...current, until, outputs: undefined });
    this.outputAtEnd = output;
  }

  /** Sums up a state of the check that has no news to go with it. */
  summaryOf(check: CheckState): Summary {
    const { current } = this;
    if (!current) return { check, line: "", seen: this.outputAtEnd };
    return { check, line: "", ...(current.reason ? { seen: { text: current.reason } } : { note: HUNG }) };
  }

  /** Returns the check's state if it has changed since the last call. */
  takeChange(): CheckState | undefined {
    const last = this.all.at(-1);
    const isFailing = this.current !== undefined;
    if (!last || isFailing === this.isPassedOn) return undefined;
    this.isPassedOn = isFailing;
    if (isFailing) return { isFailing, since: last.since, isNew: true };
    return { isFailing, afterMs: lengthOf(last), hadOutput: last.hasOutput };
  }

  save(): SavedOutages {
    return { all: this.all, isPassedOn: this.isPassedOn };
  }

  restore({ all, isPassedOn }: SavedOutages): void {
    this.all = all;
    this.isPassedOn = isPassedOn;
  }

  private update(outage: Outage): void {
    this.all = this.all.with(-1, outage);
  }
}

export function currentOf(outages: Outage[] = []): Outage | undefined {
  const last = outages.at(-1);
  return last?.until ? undefined : last;
}

/**
 * Returns how long an outage has lasted, in milliseconds. One that has not ended is known to last until
 * `lastSeenAt`.
 */
export const lengthOf = ({ since, until }: Outage, lastSeenAt = since): number =>
  Math.max(0, Date.parse(until ?? lastSeenAt) - Date.parse(since));
