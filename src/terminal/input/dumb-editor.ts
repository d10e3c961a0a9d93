import { sleepInterruptible } from "../../system/time/sleep.js";
import { type Editor, type EditorHandlers, FLUSH_INPUT_MS } from "./editor.js";

/** The editor for TERM=dumb, where the terminal edits and echoes the line itself, and Ctrl+C arrives as a signal. */
export class DumbEditor implements Editor {
  label = "";
  draft = "";

  constructor(on: EditorHandlers) {
    process.stdin.setEncoding("utf8").on("end", on.end);
    process.stdin.on("data", (text: string) => {
      const lines = (this.draft + text).split(/\r?\n|\r/);
      this.draft = lines.pop() ?? "";
      for (const line of lines) on.line(line);
    });
  }

  setDraft(text: string): void {
    this.draft = text;
  }

  // Raw mode is turned on briefly, because the terminal does not send a half-typed line until then.
  async flushInput(signal: AbortSignal): Promise<void> {
    if (process.stdin.readableEnded) return;
    process.stdin.setRawMode(true);
    await sleepInterruptible(FLUSH_INPUT_MS, signal);
    process.stdin.setRawMode(false);
  }

  draw(): void {
    process.stdout.write(this.label + this.draft);
  }

  erase(): void {
    process.stdout.write("\n");
  }

  close(): void {
    process.stdin.pause();
  }
}
