import type { EventBody, Outcome, Step } from "../../events/events.js";
import { ClippedText } from "../../system/text/clip.js";

/** What a tick's body writes and does, as it goes. Its outcome holds only a last text, and only if that was finished. */
export class StepRecorder {
  private readonly steps: Step[] = [];
  private text = new ClippedText();

  constructor(private readonly textEvent: "reply" | "output") {}

  onEvent(event: EventBody): void {
    if (event.type === this.textEvent) this.text.push(event.text);
    if (event.type !== "tool_end") return;
    this.endText();
    this.steps.push({ kind: "call", text: `${event.name} ${event.subject}`.trim(), status: event.status });
  }

  /** Those that `outcome` does not hold. */
  stepsBefore(outcome: Outcome): Step[] {
    if (outcome.status !== "done") this.endText();
    return this.steps;
  }

  private endText(): void {
    const text = this.text.toString();
    if (text.trim()) this.steps.push({ kind: this.textEvent, text });
    this.text = new ClippedText();
  }
}
