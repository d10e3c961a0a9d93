import type { Approvals } from "../chat/tools/rules.js";
import type { News } from "./tick.js";

/** What a loop's last run was denied, so that it can run again as soon as that is allowed. */
export class Denials {
  private commands: string[] = [];
  private news?: News;
  private needsRetry = false;

  beginRun(): void {
    this.commands = [];
    this.news = undefined;
    this.needsRetry = false;
  }

  /** `news` will have been settled, so only its text is kept. */
  add(commands: string[], { data, change, isDiff, prompt }: News): void {
    this.commands.push(...commands);
    this.news ??= { data: data.map(({ source, text }) => ({ source, text })), change, isDiff, prompt };
  }

  /** True, once, if any of them is now allowed. */
  checkIfNowAllowed(approvals: Approvals): boolean {
    if (!this.commands.some((command) => approvals.allows(command))) return false;
    this.commands = [];
    this.needsRetry = true;
    return true;
  }

  /** For a look that found nothing new. */
  get newsToRetry(): News | undefined {
    return this.needsRetry ? this.news : undefined;
  }
}
