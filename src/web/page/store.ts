import { useEffect, useState } from "preact/hooks";
import type { PanelEvent, View } from "../view.js";
import { call, listen, Refusal } from "./api.js";

const REFRESH_GAP_MS = 250;
/** No event tells of a new launcher. */
const IDLE_REFRESH_MS = 3000;
const RETRY_MS = 1000;
const LONGEST_DRAFT = 1 << 16;

export type Connection = "connecting" | "live" | "reconnecting" | "ended" | "refused";
export type PageEvent = PanelEvent | { type: "loops" };

/** An iteration that is still being written. */
export interface Draft {
  iteration: number;
  isReply: boolean;
  text: string;
}

/** All that the page knows. Only this file writes it. */
export const state = {
  connection: "connecting" as Connection,
  view: { loops: [], launchers: [], fills: [] } as View,
  drafts: new Map<number, Draft>(),
};

const listeners = new Set<(event: PageEvent) => void>();

export function subscribe(listener: (event: PageEvent) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

function publish(event: PageEvent): void {
  for (const listener of [...listeners]) listener(event);
}

/** Renders again on the events that `matters` picks; by default, when the loops have changed. */
export function useUpdates(matters = (event: PageEvent): boolean => event.type === "loops"): void {
  const [, render] = useState({});
  useEffect(() => {
    render({});
    return subscribe((event) => matters(event) && render({}));
  }, []);
}

let isRefreshing = false;
let isStale = false;

/** However many events come, the view is fetched a few times a second. */
export async function refresh(): Promise<void> {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    const view = await call<View>("view").catch(() => undefined);
    if (view && state.connection !== "ended") {
      state.view = view;
      state.connection = "live";
      publish({ type: "loops" });
    }
    await pause(REFRESH_GAP_MS);
  }
  isRefreshing = false;
}

function onEvent(event: PanelEvent): void {
  const loop = "loop" in event ? (event.loop as number) : 0;
  const draft = state.drafts.get(loop);
  if (event.type === "session_end") state.connection = "ended";
  else if (event.type === "iteration_start")
    state.drafts.set(loop, { iteration: event.iteration, isReply: false, text: "" });
  else if (draft && (event.type === "reply" || event.type === "output")) {
    draft.isReply = event.type === "reply";
    draft.text = (draft.text + event.text).slice(-LONGEST_DRAFT);
  } else if (event.type === "loop_end") state.drafts.delete(loop);
  if (/^(loop|iteration|panel)_/.test(event.type)) void refresh();
  publish(event);
}

export async function stayConnected(): Promise<void> {
  const hasEnded = () => state.connection === "ended";
  setInterval(() => state.connection === "live" && refresh(), IDLE_REFRESH_MS);
  while (!hasEnded()) {
    const error = await listen(refresh, onEvent).catch((thrown) => thrown);
    if (!hasEnded()) state.connection = error instanceof Refusal ? "refused" : "reconnecting";
    state.drafts.clear();
    publish({ type: "loops" });
    await pause(RETRY_MS);
  }
}

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
