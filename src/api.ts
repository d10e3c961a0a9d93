import type { LoopInfo, LoopRun, Outcome, SessionEvent } from "./events/events.js";
import type { Launcher, Registration } from "./loop/launch/contract.js";

declare const opaque: unique symbol;

/** What `runChatTurn` needs. Get one from `session.context()`. */
export interface ChatContext {
  readonly [opaque]: true;
}

/** What `createSession` returns, and what a plugin is given. */
export interface Session {
  /** Runs a line as if typed: a prompt or a slash command. */
  run(line: string, options?: { signal?: AbortSignal }): Promise<Outcome>;
  context(options?: { signal?: AbortSignal }): ChatContext;
  /** Returns a function that unsubscribes. */
  subscribe(listener: (event: SessionEvent) => void): () => void;
  /** Without an id, a call acts on every loop. An unknown id is an error. */
  readonly loops: {
    /** Lists the loops that have not ended. With `ended`, the last few that have ended are listed too. */
    list(options?: { ended?: boolean }): LoopInfo[];
    /** Starts a background loop from what would follow `/loop`. Rejects with the parser's message. */
    start(args: string): Promise<LoopInfo>;
    /** Here and below, a loop's name can stand for its id. */
    stop(id?: number | string): Promise<void>;
    pause(id?: number | string): Promise<void>;
    /** Resumes a paused loop. One that was blocking continues in the background. */
    resume(id?: number | string): Promise<void>;
    run(id?: number | string): Promise<void>;
    /** Returns a loop's history, oldest first. */
    history(id: number | string): LoopRun[];
  };
  readonly launchers: {
    register(launcher: Launcher): Registration;
    /** Lists the launchers, with the built-in loop first. */
    list(): Pick<Launcher, "id" | "source" | "label">[];
    launch(id: string, args?: string): Promise<LoopInfo>;
  };
  readonly web: {
    /** Starts the panel if it is not running, and returns its address. Anyone with the address can run commands. */
    open(): Promise<string>;
    fill(slot: Slot, fill: Fill): { dispose(): void };
  };
  /** Tells the user something, as a `notice` event. */
  notice(text: string): void;
  /** Cancels what runs, stops every loop and child process, and closes the transcript. */
  dispose(): Promise<void>;
}

export type Slot = "loop.registration" | "loop.items";

export interface Fill {
  id: string;
  /** The path or file URL of a `FillModule`, which must be a single file. */
  module: string | URL;
}

/** A plugin's code for the browser. `element` is an HTMLElement, and a returned function is called to clean up. */
export interface FillModule {
  default(element: unknown, client: PanelClient): unknown;
}

export interface PanelClient {
  /** Lists the loops, including those that ended recently. */
  loops(): LoopInfo[];
  /** Calls `listener` with every event, and with one of type `loops` when `loops()` has changed. */
  subscribe(listener: (event: SessionEvent | { type: "loops" }) => void): () => void;
  launch(launcherId: string, args?: string): Promise<LoopInfo>;
  stop(id: number): Promise<LoopInfo>;
}
