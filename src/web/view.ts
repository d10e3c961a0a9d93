import type { Slot } from "../api.js";
import type { LoopInfo, SessionEvent } from "../events/events.js";

// The data that the server sends to the page, apart from the library's own objects.

export type Mark = "quiet" | "news" | "failed";

/** How many of its last ticks a loop's strip shows. */
export const STRIP_LENGTH = 60;

export type ShownLoop = LoopInfo & { strip: Mark[] };

export interface View {
  language?: string;
  loops: ShownLoop[];
  launchers: { id: string; label: string }[];
  fills: { slot: Slot; id: string; path: string }[];
}

export type PanelEvent = SessionEvent | { type: "panel_change" } | { type: "session_end"; view: View };
