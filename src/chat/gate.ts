export interface Place {
  /** Aborts when it is this one's turn. */
  admitted: AbortSignal;
  /** Aborts at the first call of `leave`. Later calls do nothing. */
  left: AbortSignal;
  leave(): void;
}

/** Counts the turns that are running, and lets others wait in line until there are none. */
export class TurnGate {
  private inside = 0;
  private readonly line = new Set<() => void>();

  /** Goes in past the line. Returns the function that leaves. */
  enter(): () => void {
    this.inside++;
    return () => this.leave();
  }

  join(): Place {
    const called = new AbortController();
    const admit = () => {
      this.line.delete(admit);
      this.inside++;
      called.abort("admitted");
    };
    if (this.inside > 0) this.line.add(admit);
    else admit();
    const left = new AbortController();
    const leave = () => {
      if (left.signal.aborted) return;
      left.abort("left");
      const wasWaiting = this.line.delete(admit);
      if (!wasWaiting) this.leave();
    };
    return { admitted: called.signal, left: left.signal, leave };
  }

  /** Lets the next turn in while this one waits, for a person or for a retry. */
  async stepOut<T>(wait: () => Promise<T>): Promise<T> {
    this.leave();
    try {
      return await wait();
    } finally {
      this.inside++;
    }
  }

  private leave(): void {
    this.inside--;
    const [admitNext] = this.line;
    if (this.inside === 0) admitNext?.();
  }
}
