export interface Ticket {
  /** Aborts when the ticket reaches the front of the queue. */
  admitted: AbortSignal;
  /** Gives up the place or the turn. It must be called once. */
  leave(): void;
}

/** Counts the turns that are running, and makes others wait in order until there are none. */
export class TurnQueue {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  /** Starts a turn at once, without queueing. Returns the function that ends it. */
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
    const leave = () => {
      const wasWaiting = this.waiting.delete(admit);
      if (!wasWaiting) this.leave();
    };
    return { admitted: admission.signal, leave };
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
