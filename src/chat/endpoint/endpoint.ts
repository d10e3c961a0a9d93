import { Failure } from "../../system/failure.js";
import { Stopwatch } from "../../system/time/sleep.js";
import type { Settings } from "../settings.js";
import { discover, firstChatModel, isCloudModel, localServerUrls } from "./discovery.js";
import type { Model } from "./model.js";
import { Server } from "./server.js";

const OPENAI_URL = "https://api.openai.com/v1";
const OPENAI_MODEL = "gpt-5.6-luna";

/** A model as the user asked for it. With no name, it means the server's first chat model. */
export interface ModelChoice {
  readonly name?: string;
}

/** Which server and model a session talks to. Nothing is sent before the first prompt. */
export class Endpoint {
  server?: Server;
  choice: ModelChoice;
  private firstListed?: string;
  private local?: Server[];
  private readonly models = new Map<string, Model>();
  private retryAfter?: { ms: number; since: Stopwatch };

  constructor(
    private readonly settings: Settings,
    private readonly localServers?: string[],
  ) {
    const url = settings.baseUrl ?? (settings.apiKey && OPENAI_URL);
    this.server = url ? new Server(url, settings, "configured") : undefined;
    this.choice = { name: settings.model ?? (url === OPENAI_URL ? OPENAI_MODEL : undefined) };
  }

  private get candidates(): Server[] {
    const { settings, localServers = localServerUrls(settings.env) } = this;
    this.local ??= localServers.map((url) => new Server(url, settings, "discovered"));
    return this.local;
  }

  /** Returns the model that a loop's --model names, or else the session's. */
  choiceOf(name: string | undefined): ModelChoice {
    return name ? { name } : this.choice;
  }

  nameOf(choice = this.choice): string | undefined {
    return choice.name ?? this.firstListed;
  }

  /** Returns the model if the session has connected to it before. */
  known(choice = this.choice): Model | undefined {
    return this.models.get(this.nameOf(choice) ?? "");
  }

  /** Whether the server is on this machine. Before discovery, that must hold for every candidate. */
  get isLoopback(): boolean {
    return (this.server ? [this.server] : this.candidates).every((server) => server.isLoopback);
  }

  /** Whether the model runs on this machine. A local server can forward requests to a cloud model. */
  isLocal(choice = this.choice): boolean {
    const name = this.nameOf(choice) ?? "";
    return this.isLoopback && !isCloudModel(name) && !this.server?.find(name)?.isRemote;
  }

  /** Whether the model takes tools. It is assumed to until the server refuses them. */
  offersTools(choice = this.choice): boolean {
    return this.known(choice)?.offersTools ?? this.settings.tools;
  }

  async connect(choice: ModelChoice, signal: AbortSignal): Promise<Model> {
    const server = this.server ?? (await discover(this.candidates, choice.name, signal));
    // Another turn may have chosen a server or a model during the await.
    this.server ??= server;
    if (!this.nameOf(choice)) {
      if (!firstChatModel(this.server.listed ?? [])) await this.server.listModels(signal);
      this.firstListed ??= firstChatModel(this.server.listed ?? []);
    }
    const name = this.nameOf(choice);
    if (!name) {
      throw new Failure("no_model", `${server.label} lists no chat model. Load one there, or name it with --model.`);
    }
    const { Model } = await import("./model.js");
    const model = this.known(choice) ?? new Model(this.server, name, this.settings.contextWindow);
    this.models.set(name, model);
    return model;
  }

  /** Notes a Retry-After, which every loop of the session then waits out. */
  noteRetryAfter(ms: number): void {
    if (ms > this.retryAfterLeftMs()) this.retryAfter = { ms, since: new Stopwatch() };
  }

  retryAfterLeftMs(): number {
    return this.retryAfter ? Math.max(0, this.retryAfter.ms - this.retryAfter.since.elapsed()) : 0;
  }
}
