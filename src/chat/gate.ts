type Leave = () => void;

/** Counts the turns that are running, and lets others wait in line until there are none. */
export class TurnGate {
  private inside = 0;
  private readonly line = new Set<() => void>();

  get isBusy(): boolean {
    return this.inside > 0;
  }

  enter(): Leave {
    this.inside++;
    return () => this.leave();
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
    if (--this.inside === 0) this.line.values().next().value?.();
  }

  async enterWhenFree(signal: AbortSignal): Promise<Leave> {
    signal.throwIfAborted();
    if (!this.isBusy) return this.enter();
    return new Promise((resolve, reject) => {
      const stepOut = () => {
        this.line.delete(stepOut);
        signal.removeEventListener("abort", stepOut);
        if (signal.aborted) reject(signal.reason);
        else resolve(this.enter());
      };
      this.line.add(stepOut);
      signal.addEventListener("abort", stepOut);
    });
  }
}
