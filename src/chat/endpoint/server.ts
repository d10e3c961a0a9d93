import { asAmount, asArray, asObject, asText, type Json, parseJson } from "../../system/json.js";
import { Scope } from "../../system/scope.js";
import type { Settings } from "../settings.js";
import type { Address, Client } from "./client.js";
import { BadResponse, Stalled } from "./faults.js";

const LIST_MS = 15_000;
const WINDOW_MS = 2000;

export interface ListedModel {
  id: string;
  window?: number;
}

/** One base URL, and what it says about its models. */
export class Server implements Address {
  readonly label: string;
  readonly isLoopback: boolean;
  listed?: ListedModel[];
  isOllama = false;
  private client?: Promise<Client>;
  private askedForList = false;

  constructor(
    readonly url: string,
    readonly settings: Settings,
    readonly origin: Address["origin"],
  ) {
    this.label = url.replace(/\?.*/, "");
    this.isLoopback = /^(localhost\.?|127(\.\d+){3}|\[::1\]|\[::ffff:7f\w\w:\w+\])$/.test(new URL(url).hostname);
  }

  connect(): Promise<Client> {
    this.client ??= import("./client.js").then(({ createClient }) => createClient(this));
    return this.client;
  }

  async listModels(signal: AbortSignal, timeoutMs = LIST_MS): Promise<ListedModel[]> {
    const body = await this.get("/models", signal, timeoutMs);
    const listing = Array.isArray(body) ? body : asObject(body).data;
    // Ollama with no models sends `data: null`.
    if (listing === undefined) throw new BadResponse("did not list its models", "Does the URL lack /v1?");
    const models = asArray(listing).map(asObject);
    this.isOllama = models.some((model) => model.owned_by === "library");
    this.listed = models.map((model) => ({ id: asText(model.id), window: windowOf(model) })).filter(({ id }) => id);
    return this.listed;
  }

  find(name: string): ListedModel | undefined {
    return this.listed?.find(({ id }) => isSameModel(id, name));
  }

  /** llama.cpp serves its one model under any name. */
  listedWindow(name: string): number | undefined {
    return (this.find(name) ?? (this.listed?.length === 1 ? this.listed[0] : undefined))?.window;
  }

  /** Best effort: listing models is optional. Ollama knows a window only while the model is loaded. */
  async askWindow(name: string, signal: AbortSignal): Promise<number | undefined> {
    try {
      if (!this.listed && !this.askedForList) {
        this.askedForList = true;
        await this.listModels(signal, WINDOW_MS);
      }
      if (!this.isOllama) return this.listedWindow(name);
      const loaded = asObject(await this.get(this.label.replace(/(\/v1)?$/, "/api/ps"), signal, WINDOW_MS));
      const models = asArray(loaded.models).map(asObject);
      return windowOf(models.find((model) => isSameModel(asText(model.name), name)) ?? {});
    } catch {
      return undefined;
    }
  }

  async close(): Promise<void> {
    await this.client?.then((client) => client.close()).catch(() => {});
  }

  private async get(path: string, outer: AbortSignal, timeoutMs: number): Promise<unknown> {
    const client = await this.connect();
    return new Scope(outer).abortAfter(timeoutMs, new Stalled(timeoutMs)).run(async (signal) => {
      try {
        return parseJson(await client.get(path, signal));
      } catch (error) {
        throw signal.aborted ? signal.reason : error;
      }
    });
  }
}

const isSameModel = (listed: string, name: string) => listed === name || listed === `${name}:latest`;

const windowOf = (model: Json) =>
  asAmount(asObject(model.meta).n_ctx ?? model.max_model_len ?? model.context_length ?? model.context_window) ||
  undefined;
