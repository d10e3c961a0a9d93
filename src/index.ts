import type { ChatContext, Session } from "./api.js";
import type { SessionOptions } from "./chat/options.js";
import type { Outcome } from "./events/events.js";
import { type BoundContext, openSession } from "./session.js";

export type { ChatContext, Fill, FillModule, PanelClient, Session, Slot } from "./api.js";
export type { SessionOptions } from "./chat/options.js";
export type { LoopInfo, LoopRun, Outcome, SessionEvent, Usage } from "./events/events.js";
export type { Launcher } from "./loop/launch/contract.js";

export function createSession(options: SessionOptions = {}): Session {
  return openSession(options).session;
}

/** Sends `input` to the model as a prompt, even if it starts with a slash. */
export function runChatTurn(ctx: ChatContext, input: string): Promise<Outcome> {
  return (ctx as BoundContext).runTurn(input);
}
