const OPEN = "<think>";
const CLOSE = "</think>";

/** Separates a leading <think> block from the reply, wherever the chunks split its tags. */
export class ThinkSplitter {
  private phase: "start" | "reasoning" | "reply" = "start";
  private buffered = "";

  constructor(private readonly pass: (type: "reasoning" | "reply", text: string) => void) {}

  push(chunk: string): void {
    let text = this.buffered + chunk;
    this.buffered = "";
    if (this.phase === "start") {
      text = text.trimStart();
      if (OPEN.startsWith(text)) {
        this.buffered = text;
        return;
      }
      this.phase = text.startsWith(OPEN) ? "reasoning" : "reply";
      if (this.phase === "reasoning") text = text.slice(OPEN.length);
    }
    if (this.phase === "reasoning") {
      const end = text.indexOf(CLOSE);
      if (end < 0) {
        const tail = text.slice(text.lastIndexOf("<"));
        this.buffered = CLOSE.startsWith(tail) ? tail : "";
        this.pass("reasoning", text.slice(0, text.length - this.buffered.length));
        return;
      }
      this.pass("reasoning", text.slice(0, end));
      this.phase = "reply";
      text = text.slice(end + CLOSE.length);
    }
    this.pass("reply", text);
  }

  flush(): void {
    const isReasoning = this.phase === "reasoning" || this.buffered === OPEN;
    this.pass(isReasoning ? "reasoning" : "reply", this.buffered);
    this.buffered = "";
  }
}
