import { sleepInterruptible } from "./sleep.js";

/**
 * An AbortController that follows its parents until it is aborted or closed.
 * On Node 20, AbortSignal.any can be garbage-collected before it fires.
 */
export class Scope extends AbortController {
  constructor(...parents: (AbortSignal | undefined)[]) {
    super();
    for (const parent of parents) {
      if (!parent || this.signal.aborted) continue;
      const stopFollowing = onAbort(parent, () => this.abort(parent.reason));
      onAbort(this.signal, stopFollowing);
    }
  }

  abortAfter(ms: number, reason: unknown): this {
    void sleepInterruptible(ms, this.signal).then((hasElapsed) => {
      if (hasElapsed) this.abort(reason);
    });
    return this;
  }

  /** Runs `work` under this scope, and then removes its listeners and its timer. */
  async run<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    try {
      return await work(this.signal);
    } finally {
      this.abort("closed");
    }
  }
}

/** Calls `action` on abort, or now if that has happened. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, action: () => void): () => void {
  if (signal?.aborted) action();
  else signal?.addEventListener("abort", action);
  return () => signal?.removeEventListener("abort", action);
}

/** Settles as `promise` does, or rejects as soon as `signal` aborts. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason));
    promise.then(resolve, reject).finally(stopListening);
  });
}

/** Resolves when `promise` settles, or after `ms`. */
export async function waitAtMost(ms: number, promise: Promise<unknown>): Promise<void> {
  const scope = new Scope().abortAfter(ms, "too slow");
  await scope.run((signal) => unlessAborted(promise, signal)).catch(() => {});
}
