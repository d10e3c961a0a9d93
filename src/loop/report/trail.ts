import type { EventBody, Outcome, Step } from "../../events/events.js";
import { ClippedText } from "../../system/text/clip.js";

/** What a tick's body writes and does, as it goes. Its outcome holds only a last text, and only if that was finished. */
export class Trail {
  private readonly steps: Step[] = [];
  private text = new ClippedText();

  constructor(private readonly writes: "reply" | "output") {}

  hear(event: EventBody): void {
    if (event.type === this.writes) this.text.push(event.text);
    if (event.type !== "tool_end") return;
    this.endText();
    this.steps.push({ kind: "call", text: `${event.name} ${event.subject}`.trim(), status: event.status });
  }

  /** Those that `outcome` does not hold. */
  before(outcome: Outcome): Step[] {
    if (outcome.status !== "done") this.endText();
    return this.steps;
  }

  private endText(): void {
    const text = this.text.toString();
    if (text.trim()) this.steps.push({ kind: this.writes, text });
    this.text = new ClippedText();
  }
}
