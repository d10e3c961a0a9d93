import { asAmount, asArray, asObject, asText, type Json, parseJson } from "../../system/json.js";
import { Scope } from "../../system/time/scope.js";
import type { Settings } from "../settings.js";
import type { Address, Client, ExtraHeaders } from "./client.js";
import { BadResponse, Refusal, Stalled } from "./faults/faults.js";

const LIST_MS = 15_000;
const WINDOW_MS = 2000;

export interface ListedModel {
  id: string;
  window?: number;
  isLoaded: boolean;
  isRemote: boolean;
}

/** One base URL, and what it says about its models. */
export class Server implements Address {
  readonly label: string;
  readonly isLoopback: boolean;
  /** This is also true of OpenAI's regional hosts, such as eu.api.openai.com. */
  readonly isOpenAi: boolean;
  listed?: ListedModel[];
  isOllama = false;
  hasAnswered = false;
  private client?: Promise<Client>;
  private askedForList = false;

  constructor(
    readonly url: string,
    readonly settings: Settings,
    readonly origin: Address["origin"],
  ) {
    this.label = url.replace(/\?.*/, "");
    const { hostname } = new URL(url);
    this.isLoopback = /^(localhost\.?|127(\.\d+){3}|\[::1\]|\[::ffff:7f\w\w:\w+\])$/.test(hostname);
    this.isOpenAi = /(^|\.)api\.openai\.com$/.test(hostname);
  }

  connect(): Promise<Client> {
    this.client ??= import("./client.js").then(({ createClient }) => createClient(this));
    return this.client;
  }

  async listModels(signal: AbortSignal, timeoutMs = LIST_MS): Promise<ListedModel[]> {
    const body = await this.get("/models", signal, timeoutMs).catch((error) => {
      const { apiKey } = this.settings;
      if (!(error instanceof Refusal && error.status === 401 && apiKey && this.origin === "configured")) throw error;
      // Anthropic takes a bearer key for chat, but not for this list.
      return this.get("/models", signal, timeoutMs, {
        "x-api-key": apiKey,
        "anthropic-version": "2023-06-01",
        authorization: null,
      });
    });
    const listing = Array.isArray(body) ? body : asObject(body).data;
    // Ollama with no models sends `data: null`.
    if (listing === undefined) throw new BadResponse("did not list its models", "Does the URL lack /v1?");
    const models = asArray(listing).map(asObject);
    const isOwn = models.some((model) => model.owned_by === "library");
    // Ollama's model names all have a tag, but only its own models have the owner "library".
    const mayBeOllama = isOwn || (models.length > 0 && models.every(({ id }) => asText(id).includes(":")));
    const [running, installed] = mayBeOllama
      ? await Promise.all(["ps", "tags"].map((list) => this.askOllama(list, signal)))
      : [];
    this.isOllama = isOwn || running !== undefined;
    const isLoaded = ({ id, status }: Json) =>
      asObject(status).value === "loaded" || Boolean(running?.some(({ name }) => name === id));
    const isRemote = ({ id }: Json) => Boolean(installed?.find(({ name }) => name === id)?.remote_host);
    this.listed = models
      .map((model) => ({
        id: asText(model.id),
        window: windowOf(model),
        isLoaded: isLoaded(model),
        isRemote: isRemote(model),
      }))
      .filter(({ id }) => id);
    return this.listed;
  }

  find(name: string): ListedModel | undefined {
    return this.listed?.find(({ id }) => isSameModel(id, name));
  }

  /** Returns the listed context window. A server's only model counts for any name, as llama.cpp ignores the name. */
  listedWindow(name: string): number | undefined {
    const only = this.listed?.length === 1 ? this.listed[0] : undefined;
    return (this.find(name) ?? only)?.window;
  }

  /**
   * Asks the server for a model's context window, and ignores errors. Ollama knows it only while the model is loaded.
   */
  async askWindow(name: string, signal: AbortSignal): Promise<number | undefined> {
    try {
      if (!this.listed && !this.askedForList) {
        this.askedForList = true;
        await this.listModels(signal, WINDOW_MS);
      }
      if (!this.isOllama) return this.listedWindow(name);
      const models = (await this.askOllama("ps", signal)) ?? [];
      return windowOf(models.find((model) => isSameModel(asText(model.name), name)) ?? {});
    } catch {
      return undefined;
    }
  }

  async close(): Promise<void> {
    await this.client?.then((client) => client.close()).catch(() => {});
  }

  /** Returns the models that Ollama has loaded (`ps`) or installed (`tags`), or undefined for any other server. */
  private async askOllama(list: string, signal: AbortSignal): Promise<Json[] | undefined> {
    const url = this.label.replace(/(\/v1)?$/, `/api/${list}`);
    const body = await this.get(url, signal, WINDOW_MS).catch(() => {});
    const { models } = asObject(body);
    return Array.isArray(models) ? models.map(asObject) : undefined;
  }

  private async get(path: string, outer: AbortSignal, timeoutMs: number, headers?: ExtraHeaders): Promise<unknown> {
    const client = await this.connect();
    return new Scope(outer).abortAfter(timeoutMs, new Stalled(timeoutMs)).run(async (signal) => {
      try {
        const text = await client.get(path, signal, headers);
        this.hasAnswered = true;
        return parseJson(text);
      } catch (error) {
        throw signal.aborted ? signal.reason : error;
      }
    });
  }
}

const isSameModel = (listed: string, name: string) => listed === name || listed === `${name}:latest`;

const windowOf = (model: Json) =>
  asAmount(
    asObject(model.meta).n_ctx ??
      model.max_model_len ??
      model.context_length ??
      model.context_window ??
      model.max_input_tokens,
  ) || undefined;
