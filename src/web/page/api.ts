import type { PanelEvent } from "../view.js";

export class Refusal extends Error {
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

const token = takeToken();

async function request(path: string, body?: object): Promise<Response> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(
    `/api/${path}`,
    body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers },
  );
  if (response.ok) return response;
  const { error, about } = await response.json();
  throw new Refusal(error, response.status, about);
}

/** A GET, or with a body a POST. */
export const call = async <T>(path: string, body?: object): Promise<T> => (await request(path, body)).json();

/** Resolves when the stream ends. EventSource cannot send a token. */
export async function listen(onOpen: () => void, onEvent: (event: PanelEvent) => void): Promise<void> {
  const response = await request("events");
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  onOpen();
  let unfinished = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) onEvent(JSON.parse(line.slice(6)));
  }
}
