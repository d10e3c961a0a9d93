import { createParser } from "eventsource-parser";
import type { PanelEvent } from "../view.js";
import { w } from "./words.js";

/** An answer that takes longer is remarked on. */
export const SLOW_ANSWER_MS = 2000;
/** A tunnel that has died never answers, and only a new request would find that it is back. */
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

/** Moves the token out of the address bar, where it would be seen and bookmarked. The storage is this port's alone. */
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

/** A GET, or with a body a POST. */
export async function call<T>(path: string, body?: object): Promise<T> {
  const init = body ? { method: "POST", body: JSON.stringify(body) } : { signal: AbortSignal.timeout(GET_TIMEOUT_MS) };
  const response = await request(path, init);
  return response.json();
}

/** Resolves when the stream ends. EventSource cannot send a token. */
export async function listen(onOpen: () => void, onEvent: (event: PanelEvent) => void): Promise<void> {
  const response = await request("events");
  const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
  const text = response.body?.pipeThrough(new TextDecoderStream());
  onOpen();
  await text?.pipeTo(new WritableStream({ write: parser.feed }));
}
