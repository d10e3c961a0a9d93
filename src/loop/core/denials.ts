import type { Approvals } from "../../chat/tools/rules.js";
import type { News } from "../base/tick.js";

/** Keeps the commands that a loop's last run was denied, so that it can run again as soon as one is allowed. */
export class Denials {
  commands: string[] = [];
  private news?: News;
  private needsRetry = false;

  beginRun(): void {
    this.commands = [];
    this.news = undefined;
    this.needsRetry = false;
  }

  /** Only a plain copy of `news` is kept, because the original will have been acknowledged by the time of the retry. */
  add(commands: string[], { data, change, isDiff, entry, prompt }: News): void {
    this.commands.push(...commands);
    this.news ??= { data: data.map(({ source, text }) => ({ source, text })), change, isDiff, entry, prompt };
  }

  /** Returns true, once, if any denied command is now allowed. */
  async checkIfNowAllowed(approvals: Approvals): Promise<boolean> {
    const verdicts = await Promise.all(this.commands.map((command) => approvals.allows(command)));
    if (!verdicts.includes(true)) return false;
    this.commands = [];
    this.needsRetry = true;
    return true;
  }

  /** The news to run on again, which is used when a look finds nothing new. */
  get newsToRetry(): News | undefined {
    return this.needsRetry ? this.news : undefined;
  }
}
