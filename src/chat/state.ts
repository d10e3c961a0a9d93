import { en, type Wording } from "../messages/en.js";
import { Masker } from "../system/masking/masker.js";
import { Children } from "../system/process/children.js";
import { keepEveryRedraw } from "../system/text/plain-text.js";
import { Secrets } from "../system/text/secret.js";
import { unlessAborted } from "../system/time/scope.js";
import type { EventBus } from "./bus.js";
import { Conversation } from "./conversation.js";
import { Endpoint } from "./endpoint/endpoint.js";
import { childEnvironment, type Settings, secretOf } from "./settings.js";
import { Approvals } from "./tools/rules.js";
import type { TranscriptEntry } from "./transcript/format.js";
import { Recorder } from "./transcript/recorder.js";
import { TurnQueue } from "./turn-queue.js";
import { NO_USAGE } from "./usage.js";

export interface SessionHost {
  /** Aborts when the session is disposed of. */
  closed: AbortSignal;
  /** Aborts at the end of disposal, once the last notifications have been delivered or given up. */
  finished: AbortSignal;
  /** Aborts on every exit of the program except a kill. The library has no such signal, so it cannot detect a crash. */
  exiting?: AbortSignal;
  warn(text: string): void;
  events: Pick<EventBus, "subscribe" | "recipients" | "hasNotifyCommand" | "routeNotifications">;
  /** Resolves when the reader of the output has caught up. */
  drained?(): Promise<void> | undefined;
  /** Converts a command's output to what the user saw. By default, each redraw of a progress bar is a line. */
  asDisplayed?(output: string): string;
  /** Shows the user text that no event may contain, such as the panel's token. */
  showSecret?(text: string): void;
  /** Base URLs to search in place of the usual local ports. */
  localServers?: string[];
}

/** Everything that lasts as long as a session. */
export class SessionState {
  readonly conversation = new Conversation();
  readonly modelQueue = new TurnQueue();
  readonly endpoint: Endpoint;
  readonly approvals: Approvals;
  readonly children: Children;
  readonly recorder: Recorder;
  readonly secrets = new Secrets();
  readonly redact = this.secrets.redact;
  readonly masker: Masker;
  readonly asDisplayed: (output: string) => string;
  /** Names what the session has failed to deliver or to save, which makes a script fail. */
  readonly leftUndone = new Set<string>();
  /** Called with every transcript entry, whether or not a transcript is being recorded. */
  onEntry?: (entry: TranscriptEntry) => void;
  wording: Wording = en;
  usage = NO_USAGE;

  constructor(
    readonly settings: Settings,
    readonly host: SessionHost,
  ) {
    this.asDisplayed = host.asDisplayed ?? keepEveryRedraw;
    this.secrets.add(secretOf(settings));
    // The SDK takes its headers from the process's own environment, whatever the session's is.
    const headers = { OPENAI_CUSTOM_HEADERS: process.env.OPENAI_CUSTOM_HEADERS };
    this.masker = new Masker({ ...headers, ...settings.env }, this.redact);
    this.endpoint = new Endpoint(settings, host.localServers);
    this.children = new Children(settings.cwd, childEnvironment(settings), this.secrets);
    this.approvals = new Approvals(settings.approval, settings.allow, this);
    this.recorder = new Recorder(this.conversation, this.masker.mask, host.warn);
  }

  /**
   * Resolves when a slow reader of the output has caught up, or `signal` aborts. Returns undefined if there is no need
   * to wait.
   */
  waitForReader(signal: AbortSignal): Promise<void> | undefined {
    const drained = this.host.drained?.();
    return drained && unlessAborted(drained, signal).catch(() => {});
  }
}
