import type { SessionEvent } from "../../events/events.js";
import type { Wording } from "../../messages/en.js";
import { messageOf } from "../../system/failure.js";
import { escapeInvisible, oneLine, plainText } from "../../system/text/plain-text.js";
import { unwrapped } from "./markdown.js";
import { newMarkdown, ProseWriter } from "./prose.js";
import type { Screen, Stream, Style } from "./screen.js";
import { wrapMessage } from "./wrap.js";

const NOTICE_STYLES = { info: "dim", warning: "yellow", error: "red" } as const;
const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

/** Turns events into text. On a pipe it is the same text, without colour, Markdown or reasoning. */
export class Renderer {
  private prose?: ProseWriter;
  private streaming?: "reply" | "reasoning" | "output";
  /** A rendering error, which is shown once the streamed text has ended, so that it does not break into a line. */
  private failure?: string;

  constructor(
    private readonly screen: Screen,
    private readonly wording: Wording,
  ) {}

  /**
   * Renders an event, and never throws: the bus would drop this listener, and the screen would stay blank while
   * requests went on.
   */
  render(event: SessionEvent): void {
    try {
      this.show(event);
    } catch (error) {
      this.noteFailure(error);
      this.endStream();
      if ("text" in event) this.screen.line(plainText(event.text));
    }
    if (!this.streaming) this.showFailure();
  }

  private readonly noteFailure = (error: unknown): void => {
    this.failure = oneLine(messageOf(error), 200);
  };

  private showFailure(): void {
    if (this.failure === undefined) return;
    this.screen.line(`warning: some text could not be styled, and is shown as it came: ${this.failure}`, "stderr");
    this.failure = undefined;
  }

  private show(event: SessionEvent): void {
    switch (event.type) {
      case "reply":
      case "reasoning":
      case "output":
        this.stream(event.type, event.text);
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
        const call = [event.name, escapeInvisible(event.subject.slice(0, 2000))].join(" ").trim();
        const wentWell = event.status === "done" && !event.exitCode;
        this.plainLine(`● ${call} → ${oneLine(event.text, 200)}`, "stderr", wentWell ? "dim" : "yellow");
        break;
      }
      case "turn_end":
        this.plainLine(event.text, "stderr", "dim");
        break;
      case "command_end":
        this.plainLine(event.exitCode ? this.wording.exitStatus(event.exitCode) : "", "stderr", "yellow");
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
    if (kind === "output") screen.write(this.redrawn(text));
    else if (!process.stdout.isTTY) screen.write(plainText(text));
    else {
      this.prose ??= new ProseWriter(screen, kind === "reasoning" ? "dim" : undefined, this.noteFailure);
      this.prose.push(plainText(text));
    }
  }

  /** Turns carriage returns into redraws of the line, so that a progress bar stays in place. */
  private redrawn(chunk: string): string {
    if (!this.screen.isRich) return plainText(chunk);
    return chunk
      .replace(/\r+(\n|$)/g, "$1")
      .split(/\r+/)
      .map(plainText)
      .join("\r\x1b[K");
  }

  private endStream(): void {
    this.prose?.end();
    this.prose = undefined;
    this.streaming = undefined;
    this.screen.endLine();
  }

  private line(text: string, stream: Stream, style?: Style): void {
    this.endStream();
    if (text) this.screen.line(text, stream, style);
  }

  private plainLine(text: string, stream: Stream, style?: Style): void {
    this.line(
      wrapMessage(plainText(text), (marked) => this.screen.wrapped(marked, stream)),
      stream,
      style,
    );
  }

  private formatted(text: string, format: "markdown" | "diff" | undefined): string {
    const { screen } = this;
    if (format === "diff")
      return text.replace(/^([-+@]).*/gm, (line, mark) => screen.paint(DIFF_STYLES[mark] as Style, line));
    if (!format || !process.stdout.isTTY) return wrapMessage(text, (marked) => screen.wrapped(marked));
    if (!screen.hasColour("stdout")) return screen.wrapped(unwrapped(text));
    const markdown = newMarkdown(screen);
    return screen.wrapped(markdown.push(unwrapped(text)) + markdown.end());
  }
}
