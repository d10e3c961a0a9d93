import { useEffect, useState } from "preact/hooks";
import type { PanelEvent, View } from "../view.js";
import { ApiError, call, SLOW_ANSWER_MS } from "./api.js";
import { Drafts } from "./drafts.js";
import { type StreamEvent, shareStream } from "./stream.js";

const CLOCK_MS = 500;
const REFRESH_GAP_MS = 250;
/** The view is also polled, because no event announces a new launcher or a suspended loopchat. */
const IDLE_REFRESH_MS = 2000;

export type Connection = "connecting" | "live" | "silent" | "reconnecting" | "ended" | "refused";
export type PageEvent = PanelEvent | { type: "loops" };

/** All that the page knows. Only this file writes it. */
export const state = {
  connection: "connecting" as Connection,
  view: { loops: [], launchers: [], fills: [] } as View,
  /** When the view was last fetched. */
  updatedAt: undefined as Date | undefined,
  drafts: new Drafts(),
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
    return subscribe((event) => {
      if (matters(event)) render({});
    });
  }, []);
}

/** Renders again twice a second, for what changes with the time or with scrolling. */
export function useClock(): void {
  const [, render] = useState({});
  useEffect(() => {
    const timer = setInterval(() => render({}), CLOCK_MS);
    return () => clearInterval(timer);
  }, []);
}

export function stayConnected(): void {
  shareStream(onEvent);
  void refresh();
  setInterval(refresh, IDLE_REFRESH_MS);
}

let isRefreshing = false;
let isStale = false;
let isStreamDown = false;

/** Fetches the view, at most a few times a second however many events come. */
export async function refresh(): Promise<void> {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale && state.connection !== "ended") {
    isStale = false;
    await fetchView();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_GAP_MS));
  }
  isRefreshing = false;
}

async function fetchView(): Promise<void> {
  const slowTimer = setTimeout(() => setConnection("silent"), SLOW_ANSWER_MS);
  try {
    const view = await call<View>("view");
    setConnection(isStreamDown ? "reconnecting" : "live", view);
  } catch (error) {
    setConnection(error instanceof ApiError ? "refused" : "reconnecting");
  }
  clearTimeout(slowTimer);
}

function setConnection(connection: Connection, view?: View): void {
  if (state.connection === "ended") return;
  state.connection = connection;
  if (view) {
    state.view = view;
    state.updatedAt = new Date();
    state.drafts.forget((id) => isForgotten(id, view));
  }
  publish({ type: "loops" });
}

function onEvent(event: StreamEvent): void {
  if (event.type === "stream") {
    isStreamDown = !event.isOpen;
    // Drafts are dropped when the stream reconnects, because they would lack the events in between.
    if (state.connection !== "ended") state.drafts.forget(() => true);
    void refresh();
    return;
  }
  if (event.type === "session_end") setConnection("ended", event.view);
  if ("time" in event) state.drafts.onEvent(event);
  if (/^(loop|iteration|panel)_/.test(event.type)) void refresh();
  publish(event);
}

/** Whether the session has dropped a loop. A loop that is newer than the fetched view has not been dropped. */
const isForgotten = (id: number, { loops }: View) =>
  loops.some((loop) => loop.id > id) && !loops.some((loop) => loop.id === id);
