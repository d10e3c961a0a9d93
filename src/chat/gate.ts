export interface Place {
  /** Aborts when it is this one's turn. */
  admitted: AbortSignal;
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
    const leave = () => {
      const wasWaiting = this.line.delete(admit);
      if (!wasWaiting) this.leave();
    };
    return { admitted: called.signal, leave };
  }

  /** For a turn that waits for a person, which must hold nobody up. */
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
