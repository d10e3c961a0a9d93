import { createServer } from "node:http";

export const chunk = (delta, finish = null) => ({ choices: [{ index: 0, delta, finish_reason: finish }] });
export const sse = (...chunks) =>
  chunks.map((data) => `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`).join("");
export const USAGE = { prompt_tokens: 100, completion_tokens: 10 };

// Each of these makes a handler for one chat request.

export const stream =
  (...chunks) =>
  (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(sse(...chunks));

/** Sends the chunks and leaves the socket open. */
export const hang =
  (...chunks) =>
  (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).write(sse(...chunks));

export const reply = (text, usage = USAGE) =>
  stream(chunk({ content: text }), chunk({}, "stop"), { choices: [], usage }, "[DONE]");

/** A reply that ends when the test says. */
export function heldReply() {
  const held = (response) => {
    response.writeHead(200).write(sse(chunk({ content: "slow" })));
    held.finish = () => response.end(sse(chunk({}, "stop")));
  };
  return held;
}

export const refuse =
  (status, body, headers = {}) =>
  (response) =>
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(typeof body === "string" ? body : JSON.stringify(body));

export const callTool = (name, args, text = undefined, usage = USAGE) =>
  stream(
    chunk({
      content: text,
      tool_calls: [{ index: 0, id: "call_1", function: { name, arguments: JSON.stringify(args) } }],
    }),
    chunk({}, "tool_calls"),
    { choices: [], usage },
    "[DONE]",
  );

/** What a strict provider would object to in a conversation. */
function objection(messages) {
  let unanswered = [];
  for (const message of messages) {
    if (message.role === "tool") {
      if (unanswered.shift() !== message.tool_call_id) return "a tool result without its call";
      continue;
    }
    if (unanswered.length > 0) return "an unanswered tool call";
    if (!message.content && !message.tool_calls?.length) return "an empty message";
    unanswered = (message.tool_calls ?? []).map(({ id }) => id);
    if (unanswered.some((id) => !id) || new Set(unanswered).size < unanswered.length) return "a bad call id";
    for (const call of message.tool_calls ?? []) {
      try {
        JSON.parse(call.function.arguments);
      } catch {
        return "arguments that are not JSON";
      }
    }
  }
  if (messages.find(({ role }) => role !== "system")?.role !== "user")
    return "a conversation that does not start with the user";
  return unanswered.length > 0 ? "an unanswered tool call" : undefined;
}

/** A strict OpenAI-compatible server on loopback. Handlers answer in turn, and the last one repeats. */
export async function startServer(...handlers) {
  const waiting = [];
  const state = {
    handlers: handlers.length > 0 ? handlers : [reply("Hello.")],
    models: [{ id: "mock" }],
    /** Bodies of other GET paths. */
    pages: {},
    paths: ["/v1/chat/completions"],
    requests: [],
    headers: [],
    url: "",
    lastPrompt: () => state.requests.at(-1).messages.findLast(({ role }) => role === "user").content,
    lastToolResult: () => state.requests.at(-1).messages.findLast(({ role }) => role === "tool").content,
    async received(count) {
      while (state.requests.length < count) await new Promise((resolve) => waiting.push(resolve));
    },
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  const server = createServer(async (request, response) => {
    state.headers.push(request.headers);
    const path = request.url.replace(/\?.*/, "");
    if (typeof state.pages[path] === "function") return state.pages[path](response, request);
    if (path === "/v1/models") return refuse(200, { data: state.models })(response);
    if (state.pages[path]) return refuse(200, state.pages[path])(response);
    if (!state.paths.includes(path)) return refuse(404, "404 page not found")(response);
    const parts = [];
    try {
      for await (const part of request) parts.push(part);
    } catch {
      return;
    }
    const body = JSON.parse(Buffer.concat(parts).toString());
    state.requests.push(body);
    const problem = body.messages && objection(body.messages);
    const handler = state.handlers.length > 1 ? state.handlers.shift() : state.handlers[0];
    (problem ? refuse(400, { error: { message: problem } }) : handler)(response, body);
    for (const resolve of waiting.splice(0)) resolve();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  state.url = `http://127.0.0.1:${server.address().port}/v1`;
  return state;
}
