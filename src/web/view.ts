import type { Slot } from "../api.js";
import type { LoopInfo, SessionEvent } from "../chat/events.js";

// What the server tells the page, beyond the library's own objects.

export interface Mark {
  iteration: number;
  at: string;
  kind: "quiet" | "news" | "failed";
}

export interface View {
  language?: string;
  loops: (LoopInfo & { strip: Mark[] })[];
  launchers: { id: string; label: string }[];
  fills: { slot: Slot; id: string; path: string }[];
}

export type PanelEvent = SessionEvent | { type: "panel_change" } | { type: "session_end" };
