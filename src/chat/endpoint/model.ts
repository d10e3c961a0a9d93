import { Quirks } from "./faults/quirks.js";
import { TokenGauge } from "./gauge.js";
import type { Server } from "./server.js";

/** A model on a server, and what has been learnt about it. */
export class Model {
  readonly id: string;
  readonly quirks: Quirks;
  readonly gauge: TokenGauge;
  servedAs = "";

  constructor(
    readonly server: Server,
    readonly name: string,
    window?: number,
  ) {
    this.id = `${server.label} ${name}`;
    this.quirks = new Quirks(server.settings, server.isOpenAi);
    this.gauge = new TokenGauge(window ?? server.listedWindow(name));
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
