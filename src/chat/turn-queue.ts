export interface Ticket {
  /** Aborts when it is this one's turn. */
  admitted: AbortSignal;
  /** Aborts at the first call of `leave`. Later calls do nothing. */
  left: AbortSignal;
  leave(): void;
}

/** Counts the turns that are running, and lets others wait in line until there are none. */
export class TurnQueue {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  /** Goes in past the line. Returns the function that leaves. */
  enterNow(): () => void {
    this.running++;
    return () => this.leave();
  }

  join(): Ticket {
    const admission = new AbortController();
    const admit = () => {
      this.waiting.delete(admit);
      this.running++;
      admission.abort("admitted");
    };
    if (this.running > 0) this.waiting.add(admit);
    else admit();
    const left = new AbortController();
    const leave = () => {
      if (left.signal.aborted) return;
      left.abort("left");
      const wasWaiting = this.waiting.delete(admit);
      if (!wasWaiting) this.leave();
    };
    return { admitted: admission.signal, left: left.signal, leave };
  }

  /** Lets the next turn in while this one waits, for a person or for a retry. */
  async yieldDuring<T>(wait: () => Promise<T>): Promise<T> {
    this.leave();
    try {
      return await wait();
    } finally {
      this.running++;
    }
  }

  private leave(): void {
    this.running--;
    const [admitNext] = this.waiting;
    if (this.running === 0) admitNext?.();
  }
}
