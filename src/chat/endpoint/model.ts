import { TokenGauge } from "./gauge.js";
import type { Quirk } from "./meanings.js";
import type { Server } from "./server.js";

/** A model on a server, and what has been learnt about it. */
export class Model {
  readonly id: string;
  readonly quirks = new Set<Quirk>();
  readonly gauge: TokenGauge;
  servedAs = "";
  /** Once Responses has answered, it is known to be served, whatever a later refusal says. */
  hasSpokenResponses = false;

  constructor(
    readonly server: Server,
    readonly name: string,
    window?: number,
  ) {
    this.id = `${server.label} ${name}`;
    this.gauge = new TokenGauge(window ?? server.listedWindow(name));
  }

  get offersTools(): boolean {
    return this.server.settings.tools && !this.quirks.has("no_tools");
  }

  get api(): "chat" | "responses" {
    const { server, quirks } = this;
    const prefersResponses =
      quirks.has("use_responses") || /(^|\.)api\.openai\.com$/.test(new URL(server.url).hostname);
    return server.settings.api ?? (prefersResponses && !quirks.has("no_responses") ? "responses" : "chat");
  }

  /** Whether a remedy for the refusal `words` would change the request, and is not against the user's own setting. */
  couldHelp(quirk: Quirk, words: string): boolean {
    const { api, quirks, offersTools } = this;
    const { api: chosen, reasoningEffort } = this.server.settings;
    if (quirks.has(quirk)) return false;
    if (quirk === "use_responses") return !chosen && api === "chat" && !quirks.has("no_responses");
    if (quirk === "no_responses") return !chosen && api === "responses" && !this.hasSpokenResponses;
    if (quirk === "no_encrypted") return api === "responses";
    if (quirk === "no_reasoning") return offersTools && api === "chat" && (!reasoningEffort || /tool/i.test(words));
    return quirk !== "no_tools" || offersTools;
  }

  askWindow(signal: AbortSignal): Promise<number | undefined> {
    return this.server.askWindow(this.name, signal);
  }
}
