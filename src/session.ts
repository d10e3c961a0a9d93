import { setMaxListeners } from "node:events";
import type { ChatContext, Session } from "./api.js";
import { EventBus } from "./chat/bus.js";
import { type Ask, type Context, showNotice } from "./chat/context.js";
import type { SessionOptions } from "./chat/options.js";
import { resolveSettings } from "./chat/settings.js";
import { type SessionHost, SessionState } from "./chat/state.js";
import { readFileTool } from "./chat/tools/read-file.js";
import { runCommandTool } from "./chat/tools/run-command.js";
import { runChatTurn } from "./chat/turn.js";
import type { CommandContext } from "./commands/command.js";
import { checkLength, dispatch } from "./commands/dispatch.js";
import { planInBackground } from "./commands/loop.js";
import { commandTable } from "./commands/table.js";
import type { Outcome } from "./events/events.js";
import type { Loop } from "./loop/core/loop.js";
import { DEFAULT_LAUNCHER, Launchers } from "./loop/launch/registry.js";
import { infoOf, whyNoExtraTick } from "./loop/report/info.js";
import { Loops } from "./loop/run/loops.js";
import { loopTools } from "./loop/tools/tools.js";
import type { Wording } from "./messages/en.js";
import { type Language, loadWording, parseLanguage } from "./messages/languages.js";
import { mapStrings } from "./system/json.js";
import { Scope } from "./system/time/scope.js";
import { PanelHandle } from "./web/handle.js";

/** What the command-line program provides to a session, and a library user does not. */
export interface Host extends Pick<SessionHost, "exiting" | "drained" | "asDisplayed" | "showSecret" | "localServers"> {
  ask?: Ask;
  /** Messages that are already loaded, to use in place of loading those for `lang`. */
  wording?: Wording;
  /** Awaited during disposal, for a listener that needs longer than the few seconds that the others get. */
  finishDeliveries?(): Promise<void> | undefined;
}

/**
 * A context that carries its own `runTurn`, because a plugin may import another copy of loopchat than the one that runs
 * it.
 */
export interface BoundContext extends ChatContext {
  runTurn(input: string): Promise<Outcome>;
}

export interface Line {
  text: string;
  /** Aborts when the user cancels this line. */
  signal?: AbortSignal;
  pipedInput?: string;
}

/** A session's public interface, together with the internals that the REPL needs. */
export interface OpenSession {
  session: Session;
  ctx: CommandContext;
  bus: EventBus;
  wantsExit: boolean;
  run(line: Line): Promise<Outcome>;
}

/**
 * Returns a hook that attaches the news of the loops in the --state folder to the first prompt that is not a loop's.
 */
function recentNewsOnce(dir: string): Context["attachSavedNews"] {
  let isAttached = false;
  return async (ctx) => {
    if (isAttached || ctx.isLooped) return;
    const { attachRecentNews } = await import("./loop/state/recent-news.js");
    await attachRecentNews(ctx, dir);
    isAttached = true;
  };
}

export function openSession(options: SessionOptions, host: Host = {}): OpenSession {
  const closer = new AbortController();
  const finisher = new AbortController();
  setMaxListeners(0, closer.signal, finisher.signal);
  const warn = (text: string) => showNotice(ctx, "warning", text);
  const bus: EventBus = new EventBus(
    (text) => state.redact(text),
    (text) => state.masker.forSending(text),
  );
  const signals = { closed: closer.signal, finished: finisher.signal };
  const state = new SessionState(resolveSettings(options), { ...host, ...signals, warn, events: bus });
  state.wording = host.wording ?? state.wording;
  state.masker.onFirstSent = () => showNotice(ctx, "info", state.wording.secretWasMasked);
  const language = options.lang === undefined ? undefined : parseLanguage(options.lang);
  const useLanguage = async (chosen: Language) => {
    state.wording = await loadWording(chosen);
  };
  const loading = language && !host.wording ? useLanguage(language) : undefined;
  /** Delays work until the language has been loaded, so that no message is printed in the wrong one. */
  const worded = <T>(work: () => Promise<T>) => (loading ? loading.then(work) : work());
  const loops = new Loops();
  const ctx: CommandContext = {
    session: state,
    conversation: state.conversation,
    signal: closer.signal,
    emit: bus.emit,
    record(entry) {
      state.recorder.write(entry);
      state.onEntry?.(entry);
    },
    ask: host.ask,
    isLooped: false,
    attachSavedNews: state.settings.stateDir ? recentNewsOnce(state.settings.stateDir) : undefined,
    tools: [runCommandTool, readFileTool],
    loops,
    launchers: new Launchers(loops),
    commands: commandTable(state.settings),
    dispatch,
    openPanel: () => session.web.open(),
    exit() {
      opened.wantsExit = true;
    },
  };
  ctx.tools.push(...loopTools(ctx, loops));

  const running = new Set<Promise<Outcome>>();
  const track = (work: () => Promise<Outcome>) => {
    const outcome = worded(work);
    running.add(outcome);
    return outcome.finally(() => running.delete(outcome));
  };
  const run = ({ text, signal: cancel, pipedInput }: Line) =>
    track(() => new Scope(cancel, closer.signal).run((signal) => dispatch({ ...ctx, signal }, text, { pipedInput })));
  const panel = new PanelHandle(state.settings.cwd, state.secrets);
  const checkOpen = () => {
    if (closer.signal.aborted) throw new Error("the session has been disposed of");
  };
  const endAll = async () => {
    closer.abort("closed");
    await Promise.all([ctx.launchers.disposeAll("the session ended"), loops.stop(), ...running]);
    await Promise.all([panel.close(), state.children.endAll(), state.endpoint.server?.close()]);
    state.recorder.stop();
    await host.finishDeliveries?.();
  };
  const close = async () => {
    await bus.drainAfter(endAll);
    finisher.abort("finished");
  };
  let closing: Promise<void> | undefined;
  const publicInfo = (loop: Loop) => mapStrings(infoOf(loop), state.redact);

  const session: Session = {
    run: (text, { signal } = {}) => run({ text, signal }),
    context: ({ signal = closer.signal } = {}) =>
      ({ runTurn: (input) => track(() => runChatTurn({ ...ctx, signal }, input)) }) as BoundContext,
    subscribe: (listener) => bus.subscribe(listener),
    loops: {
      list({ ended } = {}) {
        const past = ended ? loops.ended().sort((a, b) => a.id - b.id) : [];
        return [...loops.live(), ...past].map(publicInfo);
      },
      async start(args) {
        checkLength(args);
        const plan = await worded(() => planInBackground(ctx, args.trim()));
        const loop = await loops.startInBackground({ ...ctx, ask: undefined }, plan);
        return publicInfo(loop);
      },
      stop: (id) => loops.stop(id),
      pause: (id) => loops.pause(id),
      resume: (id) => loops.resumeInBackground(id),
      async run(id) {
        loops.runNow(id);
        if (id === undefined) return;
        const loop = loops.find(id);
        const whyNot = whyNoExtraTick(loop);
        if (whyNot) showNotice(ctx, "info", state.wording.noExtraTick[whyNot](loop.id));
      },
      history: (id) => mapStrings([...loops.find(id).history.rows], state.redact),
    },
    launchers: {
      register(launcher) {
        checkOpen();
        return ctx.launchers.register(launcher);
      },
      list: () => ctx.launchers.list().map(({ id, source, label }) => ({ id, source, label })),
      async launch(id, args = "") {
        if (id === DEFAULT_LAUNCHER.id) return session.loops.start(args);
        const loop = await worded(() => ctx.launchers.launch({ ...ctx, ask: undefined }, id, args.trim()));
        return publicInfo(loop);
      },
    },
    web: {
      open: () =>
        worded(async () => {
          checkOpen();
          return panel.open(session, { port: options.webPort ?? 0, language, wording: state.wording });
        }),
      fill: (slot, fill) => panel.fills.add(slot, fill),
    },
    notice: (text) => showNotice(ctx, "info", text),
    dispose() {
      closing ??= close();
      return closing;
    },
  };
  const opened = { session, ctx, bus, run, wantsExit: false };
  return opened;
}
