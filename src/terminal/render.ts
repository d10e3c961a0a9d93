import type { SessionEvent } from "../chat/events.js";
import { oneLine, plainText, visible } from "../system/plain-text.js";
import { MarkdownStream } from "./markdown.js";
import type { Screen, Stream, Style } from "./screen.js";

const LONGEST_HOLD_MS = 120;
const NOTICE_STYLES = { info: "dim", warning: "yellow", error: "red" } as const;
const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

/** Turns events into text. On a pipe it is the same text, without colour, Markdown or reasoning. */
export class Renderer {
  private markdown?: MarkdownStream;
  private holdTimer?: NodeJS.Timeout;
  private streaming?: "reply" | "reasoning" | "output";

  constructor(private readonly screen: Screen) {}

  render(event: SessionEvent): void {
    switch (event.type) {
      case "reply":
      case "reasoning":
      case "output":
        this.stream(event.type, plainText(event.text));
        break;
      case "message":
        this.line(this.formatted(plainText(event.text).trimEnd(), event.format), "stdout");
        break;
      case "notice":
        this.plainLine(
          event.level === "warning" ? `warning: ${event.text}` : event.text,
          "stderr",
          NOTICE_STYLES[event.level],
        );
        break;
      case "tool_start":
        this.endStream();
        break;
      case "tool_end": {
        const call = [event.name, visible(event.subject.slice(0, 2000))].join(" ").trim();
        this.plainLine(`● ${call} → ${oneLine(event.text, 200)}`, "stderr", event.status === "done" ? "dim" : "yellow");
        break;
      }
      case "turn_end":
        this.plainLine(event.text, "stderr", "dim");
        break;
      case "command_end":
        this.plainLine(event.exitCode ? `exit status ${event.exitCode}` : "", "stderr", "yellow");
        break;
      case "iteration_start":
        this.plainLine(event.text, "stdout", "cyan");
        break;
      case "iteration_end":
        if (event.result !== "skipped") this.endStream();
        break;
      case "loop_start":
      case "loop_end":
        this.plainLine(event.text, "stdout", event.type === "loop_end" ? "bold" : undefined);
        break;
      case "loop_pause":
        this.plainLine(event.text, "stderr", "yellow");
        break;
    }
  }

  private stream(kind: "reply" | "reasoning" | "output", text: string): void {
    const { screen } = this;
    if (kind === "reasoning" && !process.stdout.isTTY) return;
    if (kind !== this.streaming) this.endStream();
    this.streaming = kind;
    if (kind === "reply" && screen.hasColour("stdout")) this.markdown ??= this.newMarkdown();
    const { markdown } = this;
    screen.write(markdown ? markdown.push(text) : kind === "reasoning" ? screen.paint("dim", text) : text);
    if (!markdown?.isHolding || this.holdTimer) return;
    this.holdTimer = setTimeout(() => {
      this.holdTimer = undefined;
      screen.write(markdown.release());
    }, LONGEST_HOLD_MS);
  }

  private endStream(): void {
    clearTimeout(this.holdTimer);
    this.screen.write(this.markdown?.end() ?? "");
    [this.markdown, this.holdTimer, this.streaming] = [undefined, undefined, undefined];
    this.screen.endLine();
  }

  private line(text: string, stream: Stream, style?: Style): void {
    this.endStream();
    if (text) this.screen.line(text, stream, style);
  }

  private plainLine(text: string, stream: Stream, style?: Style): void {
    this.line(plainText(text), stream, style);
  }

  private formatted(text: string, format: "markdown" | "diff" | undefined): string {
    if (!format || !this.screen.hasColour("stdout")) return text;
    if (format === "diff")
      return text.replace(/^([-+@]).*/gm, (line, mark) => this.screen.paint(DIFF_STYLES[mark] as Style, line));
    const markdown = this.newMarkdown();
    return markdown.push(text) + markdown.end();
  }

  private newMarkdown(): MarkdownStream {
    return new MarkdownStream((style, text) => this.screen.paint(style, text));
  }
}
