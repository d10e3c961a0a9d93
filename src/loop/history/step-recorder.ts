import type { EventBody, Outcome, Step } from "../../events/events.js";
import { ClippedText } from "../../system/text/clip.js";

type ToolEnd = Extract<EventBody, { type: "tool_end" }>;

export function stepOfCall({ name, subject, status, exitCode, reason }: ToolEnd): Step {
  return { kind: "call", text: `${name} ${subject}`.trim(), status, exitCode, reason };
}

/** Records the text and tool calls of a run for the history, because its outcome holds only the final text. */
export class StepRecorder {
  private readonly steps: Step[] = [];
  private text = new ClippedText();

  constructor(private readonly textEvent: "reply" | "output") {}

  onEvent(event: EventBody): void {
    if (event.type === this.textEvent) this.text.push(event.text);
    if (event.type !== "tool_end") return;
    this.endText();
    this.steps.push(stepOfCall(event));
  }

  /** Returns the steps, without the final text if `outcome` holds that. */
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
