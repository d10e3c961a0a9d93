import type { Session } from "../api.js";
import type { Secrets } from "../system/text/secret.js";
import { Fills } from "./fills.js";
import type { Panel, PanelOptions } from "./server.js";

/** Holds the plugins' fills, and loads the panel's server only when the panel is opened. */
export class PanelHandle {
  readonly fills: Fills;
  private panel?: Promise<Panel>;

  constructor(
    cwd: string,
    private readonly secrets: Secrets,
  ) {
    this.fills = new Fills(cwd);
  }

  /** Starts the panel if it is not running, and returns its address. After a failure it can be called again. */
  async open(session: Session, options: Pick<PanelOptions, "port" | "language" | "wording">): Promise<string> {
    this.panel ??= import("./server.js").then(({ openPanel }) => {
      const token = Buffer.from(crypto.getRandomValues(new Uint8Array(24))).toString("hex");
      this.secrets.add(token);
      return openPanel(session, { ...options, token, fills: this.fills, redact: this.secrets.redact });
    });
    try {
      return (await this.panel).url;
    } catch (error) {
      this.panel = undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    const panel = await this.panel?.catch(() => undefined);
    await panel?.close();
  }
}
