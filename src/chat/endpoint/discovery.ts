import { Failure } from "../../system/failure.js";
import type { Env } from "../../system/folders.js";
import { EndpointFailure } from "./faults/faults.js";
import type { ListedModel, Server } from "./server.js";

const PROBE_MS = 1500;
const NOT_FOR_CHAT =
  /embed|rerank|whisper|tts|dall-e|moderation|transcribe|\bbge\b|minilm|orpheus|guard|speech|gpt-image/i;

const NO_MODEL = `no model is connected. Commands and command loops work without one. To chat, do one of these:
  start Ollama (and \`ollama pull\` a model), llama.cpp or LM Studio on its usual port
  set OPENAI_API_KEY to use OpenAI
  pass --base-url URL (or set OPENAI_BASE_URL) for any other endpoint`;

/** Returns the usual addresses of Ollama, llama.cpp and LM Studio, in that order. */
export const localServerUrls = (env: Env): string[] => [
  ...ollamaUrl(env.OLLAMA_HOST?.trim() || "127.0.0.1"),
  "http://127.0.0.1:8080/v1",
  "http://127.0.0.1:1234/v1",
];

// OLLAMA_HOST also tells the server where to listen, so it may lack a scheme or a host, or name every interface.
function ollamaUrl(host: string): string[] {
  const hasScheme = /^https?:\/\//.test(host);
  const text = hasScheme ? host : `http://${host.replace(/^:(?=\d)/, "127.0.0.1:")}`;
  if (!URL.canParse(text)) return [];
  const url = new URL(text);
  if (!hasScheme && !/:\d+(\/|$)/.test(host)) url.port = "11434";
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = "127.0.0.1";
  return [`${url.origin}${url.pathname.replace(/(\/v1)?\/*$/, "")}/v1`];
}

/** Ollama lists cloud models beside its local ones, but they run on another machine. */
export const isCloudModel = (name: string): boolean => /[-:]cloud$/i.test(name);

/** Picks a local model that can chat, and prefers one that the server has already loaded. */
export function firstChatModel(models: ListedModel[]): string | undefined {
  const usable = models.filter(({ id, isRemote }) => !NOT_FOR_CHAT.test(id) && !isRemote && !isCloudModel(id));
  return (usable.find(({ isLoaded }) => isLoaded) ?? usable[0])?.id;
}

/** Finds the first server that has the wanted model, or failing that, the first with any chat model. */
export async function discover(servers: Server[], wanted: string | undefined, signal: AbortSignal): Promise<Server> {
  const probes = servers.map((server) =>
    server.listModels(signal, PROBE_MS).then((models) => Boolean(firstChatModel(models)), isLoading),
  );
  let fallback: Server | undefined;
  for (const [index, server] of servers.entries()) {
    const isUsable = await probes[index];
    if (wanted ? server.find(wanted) : isUsable) return server;
    if (!isUsable) continue;
    fallback ??= server;
  }
  signal.throwIfAborted();
  if (!fallback) throw new Failure("no_model", NO_MODEL);
  return fallback;
}

async function isLoading(error: unknown): Promise<boolean> {
  const { diagnose } = await import("./faults/diagnose.js");
  const fault = diagnose(error, {}, String);
  return fault instanceof EndpointFailure && Boolean(fault.hints.isLoading);
}
