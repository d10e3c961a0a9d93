import type { LoopInfo, Outcome, SessionEvent } from "./chat/events.js";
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
  readonly loops: {
    list(): LoopInfo[];
    /** Stops one loop, or all. Rejects on an unknown id. */
    stop(id?: number): Promise<void>;
  };
  readonly launchers: {
    register(launcher: Launcher): Registration;
  };
  /** Cancels what runs, stops every loop and child process, and closes the transcript. */
  dispose(): Promise<void>;
}
