import { asText } from "../../system/json.js";
import { Quirks } from "./faults/quirks.js";
import type { Server } from "./server.js";
import { TokenEstimator } from "./token-estimator.js";

/** A model on a server, and what has been learnt about it. */
export class Model {
  readonly id: string;
  readonly quirks: Quirks;
  readonly estimator: TokenEstimator;
  servedAs = "";
  /** The tier that the server last named, or else the one that the user has asked for. */
  serviceTier: string;
  /** A reply has closed reasoning that it never opened, so later ones are taken to start with reasoning too. */
  leavesReasoningUnopened = false;
  /** The largest cap on a reply that is worth sending. It falls when the server refuses one. */
  largestCap = 2 ** 17;

  constructor(
    readonly server: Server,
    readonly name: string,
    window?: number,
  ) {
    this.id = `${server.label} ${name}`;
    this.serviceTier = asText(server.settings.extraBody?.service_tier);
    this.quirks = new Quirks(server.settings, server.isOpenAi);
    this.estimator = new TokenEstimator(window ?? server.listedWindow(name));
  }

  get offersTools(): boolean {
    return this.quirks.offersTools;
  }

  get api(): "chat" | "responses" {
    return this.quirks.api;
  }

  askWindow(signal: AbortSignal): Promise<number | undefined> {
    return this.server.askWindow(this.name, signal);
  }
}
