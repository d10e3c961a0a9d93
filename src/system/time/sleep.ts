const SLICE_MS = 1000;

/** Measures elapsed time. It includes a laptop's sleep, and ignores a clock that is set back. */
export class Stopwatch {
  private monotonic = performance.now();
  private wall = Date.now();
  private total = 0;
  private suspensionCount = 0;

  /** How many times the machine has been suspended. */
  get suspensions(): number {
    this.elapsed();
    return this.suspensionCount;
  }

  /** The wall-clock time at which the stopwatch was zero. */
  get wallTimeAtZero(): number {
    return Date.now() - this.elapsed();
  }

  skip(ms: number): void {
    this.total += ms;
  }

  elapsed(): number {
    const monotonic = performance.now();
    const wall = Date.now();
    const ticked = monotonic - this.monotonic;
    const passed = wall - this.wall;
    // The wall clock is used only for large differences, because it is coarse and small errors would add up.
    const hasSlept = passed - ticked > SLICE_MS;
    this.total += hasSlept ? passed : ticked;
    if (hasSlept) this.suspensionCount++;
    this.monotonic = monotonic;
    this.wall = wall;
    return this.total;
  }
}

/**
 * Resolves true after `ms`, or false as soon as a signal aborts. It sleeps in slices because one timer
 * cannot hold 25 days and may stand still while the machine is suspended.
 */
export function sleepInterruptible(ms: number, ...signals: (AbortSignal | undefined)[]): Promise<boolean> {
  const isAborted = () => signals.some((signal) => signal?.aborted);
  if (isAborted()) return Promise.resolve(false);
  return new Promise((resolve) => {
    const stopwatch = new Stopwatch();
    let timer: NodeJS.Timeout;
    const finish = () => {
      clearTimeout(timer);
      for (const signal of signals) signal?.removeEventListener("abort", finish);
      resolve(!isAborted());
    };
    const sleepSlice = (left: number) => {
      // Slices end on whole seconds, so that many sleepers share one wake-up.
      const slice = Math.min(left, SLICE_MS - (performance.now() % SLICE_MS));
      timer = setTimeout(() => {
        const remaining = ms - stopwatch.elapsed();
        if (remaining > 0) sleepSlice(remaining);
        else finish();
      }, Math.ceil(slice));
    };
    for (const signal of signals) signal?.addEventListener("abort", finish);
    if (ms < Infinity) sleepSlice(Math.max(0, ms));
  });
}
