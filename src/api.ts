import type { LoopInfo, LoopRun, Outcome, SessionEvent } from "./chat/events.js";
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
    /** Those that have not ended, and with `ended` also the last few that have. */
    list(options?: { ended?: boolean }): LoopInfo[];
    /** Starts a background loop from what would follow `/loop`. Rejects with the parser's message. */
    start(args: string): Promise<LoopInfo>;
    stop(id?: number): Promise<void>;
    pause(id?: number): Promise<void>;
    /** A blocking loop goes on in the background. */
    resume(id?: number): Promise<void>;
    run(id?: number): Promise<void>;
    /** Oldest first. */
    history(id: number): LoopRun[];
  };
  readonly launchers: {
    register(launcher: Launcher): Registration;
  };
  /** Cancels what runs, stops every loop and child process, and closes the transcript. */
  dispose(): Promise<void>;
}
