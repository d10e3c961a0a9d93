import { Failure, type FailureCause } from "../../../system/failure.js";
import { formatDuration, MINUTE } from "../../../system/time/duration.js";
import type { Overflow } from "../token-estimator.js";
import type { Quirk } from "./quirks.js";

/** How long Node's own fetch waits for the next byte. */
export const FETCH_GIVES_UP_MS = 5 * MINUTE;

/** The server sent an error: as a status, or inside a 200. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly body: unknown,
    readonly headers: Headers,
  ) {
    super(`status ${status}`);
  }
}

/** The server answered, but not with a usable reply. */
export class BadResponse extends Error {
  constructor(
    summary: string,
    readonly advice = "",
    readonly sample = "",
  ) {
    super(summary);
  }
}

export class MalformedCall extends BadResponse {
  constructor(reason: string) {
    super(`wrote a tool call that could not be read (${reason})`, "Try again.");
  }
}

export class Stalled extends BadResponse {
  constructor(ms: number) {
    super(`stalled: nothing came for ${formatDuration(ms)}`, "For a slow model, raise --idle-timeout.");
  }
}

/** What can be done about a fault. */
export interface RecoveryHints {
  transient?: boolean;
  retryAfterMs?: number;
  overflow?: Overflow;
  /** Remedies to try, in order. */
  quirks?: Quirk[];
  /** The longest reply that the remaining credit pays for. */
  affordable?: number;
  isLoading?: boolean;
  isBadCall?: boolean;
  /** The connection closed with no answer. */
  wasDropped?: boolean;
}

/** An endpoint's error, understood. */
export class EndpointFailure extends Failure {
  constructor(
    kind: FailureCause,
    readonly summary: string,
    advice: string,
    readonly hints: RecoveryHints = {},
  ) {
    super(kind, advice ? `${summary}\n${advice}` : summary);
  }
}
