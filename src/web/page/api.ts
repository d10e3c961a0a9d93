import { createParser } from "eventsource-parser";
import type { PanelEvent } from "../view.js";
import { w } from "./words.js";

/** The page tells the user when an answer takes longer than this. */
export const SLOW_ANSWER_MS = 2000;
/** A request times out because a dead tunnel never answers, and only a new request would find that it is back. */
const GET_TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly about?: string,
  ) {
    super(message);
  }
}

/**
 * Moves the token from the address bar, where it could be seen or bookmarked, to storage that only this origin can
 * read.
 */
function takeToken(): string {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    sessionStorage.setItem("token", given);
    history.replaceState(null, "", "/");
  }
  return sessionStorage.getItem("token") ?? "";
}

export const token = takeToken();

async function request(path: string, init?: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => undefined);
  if (!response) throw new Error(w.panel.noAnswer);
  if (response.ok) return response;
  const { error, about } = await response.json();
  throw new ApiError(error, response.status, about);
}

/** Calls the panel's API with GET, or with POST if there is a body. */
export async function call<T>(path: string, body?: object): Promise<T> {
  const init = body ? { method: "POST", body: JSON.stringify(body) } : { signal: AbortSignal.timeout(GET_TIMEOUT_MS) };
  const response = await request(path, init);
  return response.json();
}

/** Reads the event stream until it ends. It uses `fetch`, because EventSource cannot send a token. */
export async function listen(onOpen: () => void, onEvent: (event: PanelEvent) => void): Promise<void> {
  const response = await request("events");
  const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
  const text = response.body?.pipeThrough(new TextDecoderStream());
  onOpen();
  await text?.pipeTo(new WritableStream({ write: parser.feed }));
}
