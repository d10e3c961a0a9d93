import type { Failure } from "../../../system/failure.js";
import { formatDuration, formatWait, MINUTE } from "../../../system/time/duration.js";
import { Stopwatch, sleepInterruptible } from "../../../system/time/sleep.js";
import { type Context, showNotice, type TurnOptions } from "../../context.js";
import { EndpointFailure } from "./faults.js";

const BACK_OFF_MS = [500, 1500];
const MAX_RETRY_WAIT_MS = MINUTE;
const LOADING_POLL_MS = 500;

/** Decides whether one request is tried again, and waits before that. */
export class Retries {
  private count = 0;
  private loading?: Stopwatch;

  constructor(
    private readonly ctx: Context,
    private readonly options: TurnOptions,
  ) {}

  /** Resolves when it is time to try again. Throws `fault` if a retry would not help, or the wait is too long. */
  async waitOut(fault: Failure): Promise<void> {
    const { signal, session, isLooped } = this.ctx;
    const { waitOut } = this.options;
    signal.throwIfAborted();
    if (!(fault instanceof EndpointFailure) || !fault.hints.transient) throw fault;
    const ms = fault.hints.isLoading ? this.whileLoading(fault) : this.backOff(fault);
    const wait = async () => {
      if (waitOut && fault.hints.retryAfterMs) await waitOut(ms);
      else await sleepInterruptible(ms, signal);
    };
    // A loop lets the others have the model meanwhile, or one that keeps failing would slow them all.
    if (isLooped && ms > 0) await session.modelQueue.yieldDuring(wait);
    else await wait();
    signal.throwIfAborted();
  }

  /** Throws `fault`, after noting any wait that the server asked for, which also applies to later requests. */
  giveUp(fault: EndpointFailure): never {
    this.ctx.session.endpoint.noteRetryAfter(fault.hints.retryAfterMs ?? 0);
    throw fault;
  }

  private whileLoading(fault: EndpointFailure): number {
    const { idleTimeoutMs } = this.ctx.session.settings;
    if (!this.loading)
      showNotice(this.ctx, "info", `${fault.summary}; waiting up to ${formatDuration(idleTimeoutMs)} for it`);
    this.loading ??= new Stopwatch();
    if (this.loading.elapsed() > idleTimeoutMs) throw fault;
    return LOADING_POLL_MS;
  }

  private backOff(fault: EndpointFailure): number {
    const { endpoint } = this.ctx.session;
    const { retryAfterMs = 0, wasDropped, isDiscarded } = fault.hints;
    endpoint.noteRetryAfter(retryAfterMs);
    // A whole reply has been paid for, so it is asked for only once more.
    const waits = isDiscarded ? BACK_OFF_MS.slice(0, 1) : BACK_OFF_MS;
    const backOff = waits[this.count];
    this.count++;
    if (backOff === undefined || retryAfterMs > MAX_RETRY_WAIT_MS) throw fault;
    // Servers close idle keep-alive sockets, so the first dropped connection is retried at once and without a warning.
    const wasStaleSocket = wasDropped && this.count === 1 && endpoint.server?.hasAnswered;
    if (wasStaleSocket) return 0;
    const wait = retryAfterMs > backOff ? formatWait(retryAfterMs) : formatDuration(backOff);
    showNotice(this.ctx, "warning", `${fault.summary}; retrying in ${wait} (${this.count}/${waits.length})`);
    return Math.max(backOff, retryAfterMs);
  }
}
