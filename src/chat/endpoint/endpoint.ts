import { Failure } from "../../system/failure.js";
import { Stopwatch } from "../../system/sleep.js";
import type { Settings } from "../settings.js";
import { discover, firstChatModel, localServerUrls } from "./discovery.js";
import type { Quirk } from "./faults.js";
import { TokenGauge } from "./gauge.js";
import { Server } from "./server.js";

const OPENAI_URL = "https://api.openai.com/v1";
const OPENAI_MODEL = "gpt-5.6-luna";

/** A model on a server, and what has been learnt about it. */
export class Model {
  readonly id: string;
  readonly quirks = new Set<Quirk>();
  readonly gauge: TokenGauge;

  constructor(
    readonly server: Server,
    readonly name: string,
    window?: number,
  ) {
    this.id = `${server.label} ${name}`;
    this.gauge = new TokenGauge(window ?? server.listedWindow(name));
  }

  askWindow(signal: AbortSignal): Promise<number | undefined> {
    return this.server.askWindow(this.name, signal);
  }
}

/** Which server and model a session talks to. Nothing is sent before the first prompt. */
export class Endpoint {
  server?: Server;
  modelName?: string;
  private readonly candidates: Server[];
  private readonly models = new Map<string, Model>();
  private held?: { ms: number; since: Stopwatch };

  constructor(
    private readonly settings: Settings,
    localServers?: string[],
  ) {
    const url = settings.baseUrl ?? (settings.apiKey && OPENAI_URL);
    this.server = url ? new Server(url, settings, "configured") : undefined;
    this.modelName = settings.model ?? (url === OPENAI_URL ? OPENAI_MODEL : undefined);
    const urls = url ? [] : (localServers ?? localServerUrls(settings.env));
    this.candidates = urls.map((candidate) => new Server(candidate, settings, "discovered"));
  }

  get model(): Model | undefined {
    return this.models.get(this.modelName ?? "");
  }

  /** Before discovery, true only if it cannot end at another machine. */
  get isLoopback(): boolean {
    return (this.server ? [this.server] : this.candidates).every((server) => server.isLoopback);
  }

  async findServer(signal: AbortSignal): Promise<Server> {
    this.server ??= await discover(this.candidates, this.modelName, signal);
    return this.server;
  }

  async connect(signal: AbortSignal): Promise<Model> {
    const server = await this.findServer(signal);
    this.modelName ??= firstChatModel(server.listed ?? []) ?? firstChatModel(await server.listModels(signal));
    if (!this.modelName) {
      throw new Failure("no_model", `${server.label} lists no chat model. Load one there, or name it with --model.`);
    }
    const model = this.model ?? new Model(server, this.modelName, this.settings.contextWindow);
    this.models.set(model.name, model);
    return model;
  }

  /** Notes a Retry-After, which every loop of the session then waits out. */
  hold(ms: number): void {
    if (ms > this.holdLeftMs()) this.held = { ms, since: new Stopwatch() };
  }

  holdLeftMs(): number {
    return this.held ? Math.max(0, this.held.ms - this.held.since.elapsed()) : 0;
  }
}
