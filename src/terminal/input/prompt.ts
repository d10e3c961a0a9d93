import { stateFolder } from "../../system/folders.js";
import { plainText } from "../../system/text/plain-text.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import type { Screen } from "../output/screen.js";
import { DumbEditor } from "./dumb-editor.js";
import type { Editor, EditorHandlers } from "./editor.js";
import { HISTORY_SIZE, InputHistory, MAX_ENTRY_LENGTH } from "./history.js";
import { Pastes } from "./paste.js";
import { type Answer, type Question, takesLine } from "./question.js";
import { RawEditor } from "./raw-editor.js";

const TYPING_PAUSE_MS = 500;
const THINKING_PAUSE_MS = 2000;
const BUSY_POLL_MS = 50;
const REPEATED_SIGNAL_MS = 50;

/** What the prompt needs from the session. */
export interface PromptHooks {
  label(): string;
  /** The text that is shown before "[y/n/a]". */
  question: string;
  complete(line: string): [string[], string];
  /** Runs the line and returns true if it may skip the queue, as `/loop stop` may during a blocking loop. */
  runAtOnce(line: string): boolean;
  awaitsCommand(typed: string): boolean;
  /** Whether the line may go into the history file. The session itself recalls it either way. */
  mayStore(line: string): boolean;
  /** Called on Ctrl+C or Escape when the program runs a single LINE and has no REPL. */
  cancelAll?(): void;
}

/** Handles the keyboard for a session: it queues typed lines, cancels work and asks for approvals. */
export class Prompt {
  private readonly editor: Editor;
  private readonly pastes = new Pastes();
  private readonly history: InputHistory;
  private readonly recentLines: string[];
  private readonly queue: { text: string; draft: string; wasShown: boolean }[] = [];
  private running?: AbortController;
  private question?: Question;
  private wake?: () => void;
  /** The earlier lines of a message, each of which ended in a backslash. */
  private continued = "";
  private hasEnded = false;
  private isAboutToLeave = false;
  private lastTypedAhead = -Infinity;
  private lastEdit = -Infinity;
  private lastSigint = -Infinity;

  constructor(
    private readonly screen: Screen,
    private readonly hooks: PromptHooks,
  ) {
    this.history = new InputHistory(stateFolder(screen.env));
    this.recentLines = this.history.load().map((message) => this.pastes.refold(message));
    const handlers: EditorHandlers = {
      line: (text) => this.onLine(text),
      edited: () => this.onEdit(),
      interrupt: () => this.interrupt(),
      escape: () => this.escape(),
      end: () => this.onEnd(),
      fold: (pasted) => this.pastes.fold(pasted),
      complete: hooks.complete,
    };
    this.editor = screen.isRich ? new RawEditor(screen, handlers, this.recentLines) : new DumbEditor(handlers);
  }

  async *lines(): AsyncGenerator<{ text: string; signal: AbortSignal }> {
    while (this.queue.length > 0 || !this.hasEnded) {
      const next = this.queue.shift();
      if (!next) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
          this.update();
        });
        this.wake = undefined;
        continue;
      }
      if (!next.wasShown) this.screen.line(`> ${plainText(next.draft)}`);
      const pasted = this.pastes.preview(next.draft);
      if (pasted) this.screen.line(pasted, "stdout", "dim");
      this.running = new AbortController();
      const { signal } = this.running;
      this.update();
      yield { text: next.text, signal };
      if (signal.aborted && !/^\s*\/loops?\s/i.test(next.text)) this.screen.line("Cancelled", "stderr", "dim");
      this.running = undefined;
    }
  }

  /**
   * Asks for approval. The question waits for a pause in the typing, so that keys typed before it appeared never answer
   * it.
   */
  readonly ask = async (
    question: string,
    signal: AbortSignal,
    isFromBackground = false,
  ): Promise<Answer | undefined> => {
    const untilReady = () => this.msUntilAsking(isFromBackground);
    do {
      await sleepInterruptible(untilReady(), signal);
      await this.editor.flushInput(signal);
    } while (untilReady() > 0 && !signal.aborted);
    if (signal.aborted) return undefined;

    this.screen.line(plainText(question), "stdout", "yellow");
    return new Promise((resolve) => {
      const giveUp = () => this.question?.answer(undefined);
      const answer = (given: Answer | undefined) => {
        signal.removeEventListener("abort", giveUp);
        const unanswered = isFromBackground && !given ? this.editor.draft : "";
        this.question = undefined;
        this.screen.refresh();
        this.editor.setDraft(open.draft + unanswered);
        this.update();
        resolve(given);
      };
      const open = { answer, isFromBackground, draft: this.editor.draft };
      this.editor.setDraft("");
      this.question = open;
      signal.addEventListener("abort", giveUp);
      this.update();
    });
  };

  /**
   * Returns how long a question must still wait. A background loop's also waits for the foreground, and longer for a
   * half-typed line.
   */
  private msUntilAsking(isFromBackground: boolean): number {
    if (this.question || (isFromBackground && (this.running || this.queue.length > 0))) return BUSY_POLL_MS;
    if (!isFromBackground) return this.lastTypedAhead + TYPING_PAUSE_MS - performance.now();
    const isHalfway = this.editor.draft || this.continued;
    return isHalfway ? this.lastEdit + THINKING_PAUSE_MS - performance.now() : 0;
  }

  /**
   * Handles SIGINT, and returns true if the REPL continues. A quick repeat is ignored, because npm sends the signal
   * again.
   */
  onSigint(): boolean {
    if (this.hooks.cancelAll) return false;
    if (performance.now() - this.lastSigint > REPEATED_SIGNAL_MS) this.interrupt();
    this.lastSigint = performance.now();
    return true;
  }

  private escape(): void {
    if (this.hooks.cancelAll) this.hooks.cancelAll();
    else if (this.running) this.running.abort();
    else this.question?.answer("no");
  }

  private interrupt(): void {
    if (this.question && !this.running && !this.hooks.cancelAll) {
      this.question.answer("no");
      return;
    }
    const wasEmpty = !this.editor.draft && !this.continued;
    const wasIdle = !this.running && this.queue.length === 0;
    if (this.queue.length > 0) this.screen.line(`Dropped ${this.queue.length} line(s) typed ahead`, "stderr", "dim");
    this.queue.length = 0;
    this.continued = "";
    // A Ctrl+D typed ahead is dropped too, unless it has closed the input.
    this.hasEnded &&= process.stdin.readableEnded;
    this.hooks.cancelAll?.();
    this.running?.abort();
    this.editor.setDraft("");
    if (wasIdle && wasEmpty && this.isAboutToLeave) this.onEnd();
    else if (wasIdle && wasEmpty && !this.hooks.cancelAll)
      this.screen.line("Press Ctrl+C again, or Ctrl+D, to leave", "stdout", "dim");
    this.isAboutToLeave = wasIdle && wasEmpty;
    this.update();
  }

  /** Shows the prompt if a line is wanted, and otherwise what is being typed ahead. */
  update(): void {
    const { screen, editor } = this;
    const wantsLine = this.wake && !this.running && !this.hasEnded && this.queue.length === 0;
    const label = this.label();
    const prompt = this.question || wantsLine ? editor : undefined;
    const typed = prompt ? "" : editor.draft;
    const waiting = [this.queue.length > 0 && `${this.queue.length} line(s) queued`, this.hasEnded && "then leaving"];
    const queued = this.running ? waiting.filter(Boolean).join(", ") : "";
    const isRelabelled = prompt && label !== editor.label;
    const isChanged = prompt !== screen.prompt || typed !== screen.typed || queued !== screen.queued;
    if (isChanged || isRelabelled) screen.refresh();
    screen.prompt = prompt;
    screen.typed = typed;
    screen.queued = queued;
    editor.label = label;
  }

  close(): void {
    this.hasEnded = true;
    this.running = undefined;
    this.screen.prompt = undefined;
    this.screen.typed = "";
    this.screen.queued = "";
    this.wake = undefined;
    this.screen.refresh();
    this.editor.close();
  }

  private label(): string {
    if (this.question) return `${this.hooks.question} [y/n/a] > `;
    return this.continued ? "… > " : this.hooks.label();
  }

  private onEdit(): void {
    this.isAboutToLeave = false;
    this.lastEdit = performance.now();
    if (!this.screen.prompt && this.editor.draft) this.lastTypedAhead = performance.now();
    this.update();
  }

  private onEnd(): void {
    if (this.question) {
      this.question.answer("no");
      if (this.screen.isRich) return;
    }
    this.hasEnded = true;
    this.wake?.();
    this.update();
  }

  private onLine(typed: string): void {
    const wasShown = this.screen.isShowing(this.editor);
    if (wasShown) this.screen.keepFooter();
    const draft = this.continued + typed;
    const text = this.pastes.unfold(draft, this.hooks.awaitsCommand);
    this.screen.refresh();
    const hasRun = this.hooks.runAtOnce(text);
    if (hasRun) return;
    if (this.question && takesLine(this.question, typed)) return;
    // A command continues on the same line, as in the shell, so that its options can be spread over several.
    const separator = /^\s*\//.test(draft) ? " " : "\n";
    this.continued = typed.endsWith("\\") ? draft.slice(0, -1) + separator : "";
    if (!this.continued && text.trim() && !this.hooks.cancelAll) {
      this.remember(draft, text);
      this.queue.push({ text, draft, wasShown });
      this.wake?.();
    }
    this.update();
  }

  private remember(draft: string, text: string): void {
    const previous = this.pastes.unfold(this.recentLines[0] ?? "", this.hooks.awaitsCommand);
    const isRepeat = text === previous;
    if (draft.startsWith(" ") || isRepeat) return;
    const staysFolded = text.length > MAX_ENTRY_LENGTH && !text.includes("\n");
    this.recentLines.unshift(staysFolded ? draft : this.pastes.refold(text));
    this.recentLines.splice(HISTORY_SIZE);
    if (this.hooks.mayStore(text)) this.history.add(text);
  }
}
