import type { CheckState, Outage } from "../../events/facts.js";

const MAX_KEPT = 300;

export interface SavedOutages {
  all: Outage[];
  isPassedOn: boolean;
}

/** The one fact about a watch's check: it is failing since some time, or it works. Past outages are kept too. */
export class Outages {
  private all: Outage[] = [];
  /** The start of an outage has been passed on, and its end has not. */
  private isPassedOn = false;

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

  onSuccess(until: string): void {
    const { current } = this;
    if (current) this.update({ ...current, until });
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

/** Returns how long an outage has lasted, in milliseconds. */
export const lengthOf = ({ since, until }: Outage): number =>
  Math.max(0, (until ? Date.parse(until) : Date.now()) - Date.parse(since));
