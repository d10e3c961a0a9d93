import { Failure, type FailureCause } from "../../../system/failure.js";
import { formatDuration, MINUTE } from "../../../system/time/duration.js";
import type { Overflow } from "../token-estimator.js";
import type { Quirk } from "./quirks.js";

/** How long Node's own fetch waits for the next byte. */
export const FETCH_GIVES_UP_MS = 5 * MINUTE;

/** An error that the server sent, as an HTTP status or inside a 200 response. */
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

export class CallAsText extends MalformedCall {
  constructor(tool: string) {
    super(`${tool} came as text`);
  }
}

export class Stalled extends BadResponse {
  constructor(ms: number) {
    super(`stalled: nothing came for ${formatDuration(ms)}`, "For a slow model, raise --idle-timeout.");
  }
}

/** Hints on how a request can recover from a failure. */
export interface RecoveryHints {
  transient?: boolean;
  retryAfterMs?: number;
  overflow?: Overflow;
  /** The changes to the request that may help, in the order to try them. */
  quirks?: Quirk[];
  /** How many reply tokens the remaining credit pays for. */
  affordable?: number;
  isLoading?: boolean;
  isBadCall?: boolean;
  /** A whole reply has been shown, but does not count. */
  isDiscarded?: boolean;
  /** The endpoint has no such model or path. */
  isNotFound?: boolean;
  /** The connection closed with no answer. */
  wasDropped?: boolean;
}

/** An error from the endpoint, once it has been classified. */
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
