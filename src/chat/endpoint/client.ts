import { BlockList, isIP } from "node:net";
import OpenAI, { type APIError } from "openai";
import type { Dispatcher } from "undici";
import { Failure } from "../../system/failure.js";
import { readAtMost } from "../../system/text/bytes.js";
import type { Settings } from "../settings.js";
import { FETCH_GIVES_UP_MS, Refusal } from "./faults/faults.js";

export const MAX_TIMER_MS = 2 ** 31 - 1;
const ERROR_BODY_BYTES = 1 << 16;
const LISTING_BYTES = 1 << 24;

export type ExtraHeaders = Record<string, string | null>;

export interface Client {
  post(path: string, body: object, signal: AbortSignal): Promise<Response>;
  get(path: string, signal: AbortSignal, headers?: ExtraHeaders): Promise<string>;
  close(): Promise<void>;
}

export interface Address {
  url: string;
  /** The URL as shown in messages. It lacks the query, which may hold a token. */
  label: string;
  isLoopback: boolean;
  origin: "configured" | "discovered";
  settings: Settings;
}

class Sdk extends OpenAI {
  // The SDK's own errors lose any body that is not shaped {"error": ...}.
  protected override makeStatusError(status: number, json: object, text: string | undefined, headers: Headers) {
    return new Refusal(status, json ?? text, headers) as unknown as APIError;
  }
}

/**
 * Sets up the SDK without retries or timeouts, because its own cannot be interrupted and do not notice a stalled
 * stream.
 */
export async function createClient(server: Address): Promise<Client> {
  const { apiKey, env } = server.settings;
  if (apiKey && /[^!-~]/.test(apiKey)) {
    throw new Failure("auth", "OPENAI_API_KEY holds a space, a line break or a non-ASCII character. Copy it again.");
  }
  checkCustomHeaders();
  const dispatcher = await dispatcherFor(server);
  // An undici agent works only with that package's own `fetch`, because Node bundles a different version.
  const send = dispatcher ? ((await import("undici")).fetch as unknown as typeof fetch) : fetch;
  const sdk = new Sdk({
    baseURL: server.label,
    defaultQuery: Object.fromEntries(new URL(server.url).searchParams),
    apiKey: apiKey ?? "none",
    adminAPIKey: null,
    organization: env.OPENAI_ORG_ID ?? null,
    project: env.OPENAI_PROJECT_ID ?? null,
    maxRetries: 0,
    timeout: MAX_TIMER_MS,
    logLevel: "off",
    fetch: async (url, init) => {
      // A server that was found by trying local ports must not get the account headers that the SDK reads from the
      // environment.
      const headers = server.origin === "discovered" ? { "content-type": "application/json" } : init?.headers;
      const response = await send(url, { ...init, headers: [...new Headers(headers)], dispatcher } as RequestInit);
      const body = response.ok ? response.body : await readText(response, ERROR_BODY_BYTES);
      return new Response(body, { status: response.status, headers: [...response.headers] });
    },
  });
  return {
    post: (path, body, signal) => sdk.post(path, { body, signal, stream: true }).asResponse(),
    async get(path, signal, headers) {
      const response = await sdk.get(path, { signal, headers }).asResponse();
      return readText(response, LISTING_BYTES);
    },
    close: async () => dispatcher?.destroy(),
  };
}

/** Checks OPENAI_CUSTOM_HEADERS, because the SDK's own error looks like a network failure and may quote a secret. */
function checkCustomHeaders(): void {
  for (const [index, line] of (process.env.OPENAI_CUSTOM_HEADERS ?? "").split("\n").entries()) {
    const [, name, value = ""] = /^(.*?):(.*)/s.exec(line) ?? [];
    try {
      if (name !== undefined) new Headers().append(name.trim(), value.trim());
    } catch {
      throw new Failure(
        "endpoint",
        `line ${index + 1} of OPENAI_CUSTOM_HEADERS is no header; write Name: value, in ASCII`,
      );
    }
  }
}

async function readText({ body }: Response, limit: number): Promise<string> {
  if (!body) return "";
  const { bytes } = await readAtMost(body, limit);
  return bytes.toString();
}

/** undici is slow to load, so it is used only for what Node's own fetch cannot do. */
async function dispatcherFor({ url, isLoopback, settings: { env, idleTimeoutMs } }: Address) {
  const read = (name: string) => env[name] || env[name.toUpperCase()];
  const secureProxy = url.startsWith("https:") && read("https_proxy");
  const proxy = isLoopback ? undefined : secureProxy || read("http_proxy");
  if (!proxy && idleTimeoutMs <= FETCH_GIVES_UP_MS) return undefined;

  const { Agent, ProxyAgent } = await import("undici");
  const noTimeouts = { headersTimeout: 0, bodyTimeout: 0 };
  if (!proxy || isExempt(new URL(url), read("no_proxy") ?? "")) return new Agent(noTimeouts) as Dispatcher;
  const uri = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!/^https?:/i.test(uri) || !URL.canParse(uri)) {
    throw new Failure("endpoint", "HTTPS_PROXY or HTTP_PROXY is not an http:// or https:// URL");
  }
  return new ProxyAgent({ ...noTimeouts, uri }) as Dispatcher;
}

// Reads NO_PROXY as curl does: a name covers its subdomains, and a range its addresses. undici's reader differs.
export function isExempt({ hostname, port, protocol }: URL, noProxy: string): boolean {
  const names = [`.${hostname}`, `.${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  const entries = noProxy.toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some(
    (entry) =>
      entry === "*" ||
      isInRange(hostname.replace(/^\[|\]$/g, ""), entry) ||
      names.some((name) => name.endsWith(entry.replace(/^\*?\.?/, "."))),
  );
}

function isInRange(address: string, range: string): boolean {
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
  const version = isIP(address);
  if (!version || isIP(network) !== version || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}
