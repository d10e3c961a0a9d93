#!/usr/bin/env node
import { pathToFileURL } from "node:url";
import { showNotice } from "./chat/context.js";
import { markAsData } from "./chat/message.js";
import { keepChat, latestChat } from "./cli/chats.js";
import { type Invocation, keysAmong, readInvocation } from "./cli/invocation.js";
import type { NotifyCommand } from "./cli/notify-command.js";
import { continueFrom, resumeFrom, startRecording } from "./commands/built-in/record.js";
import { actsAtOnce } from "./commands/loops/manage.js";
import { showPanel } from "./commands/loops/route.js";
import { lineFromWords } from "./commands/typing/argv.js";
import { complete } from "./commands/typing/complete.js";
import { awaitsCommand } from "./commands/typing/unfinished.js";
import { ExitStatus } from "./exit-status.js";
import { isInBackground } from "./loop/run/loops.js";
import { languageOf, loadWording } from "./messages/languages.js";
import { runRepl } from "./repl.js";
import { type Line, type OpenSession, openSession } from "./session.js";
import { Failure, messageOf, usageError } from "./system/failure.js";
import { resolvePath, workingDirectory } from "./system/folders.js";
import { isBackgroundJob } from "./system/process/proc.js";
import { keepLastRedraw, plainText } from "./system/text/plain-text.js";
import { commandOf } from "./system/text/words.js";
import { isPipe, isRedirected, pipedInput, scriptLines } from "./terminal/input/piped.js";
import { Prompt } from "./terminal/input/prompt.js";
import { handleExits } from "./terminal/leave.js";
import { jsonOutput, textOutput } from "./terminal/output/output.js";
import { Screen } from "./terminal/output/screen.js";

/** What the program has set up so far, and must close when it exits. */
interface Program {
  screen: Screen;
  exiting: AbortController;
  opened?: OpenSession;
  prompt?: Prompt;
  notifyCommand?: NotifyCommand;
}

async function main(): Promise<void> {
  const program: Program = { screen: new Screen(process.env), exiting: new AbortController() };
  const leave = handleExits({
    async shutDown() {
      program.exiting.abort();
      program.prompt?.close();
      if (program.opened) await closeSession(program.opened);
    },
    finally() {
      program.exiting.abort();
      program.prompt?.close();
      program.opened?.ctx.session.children.killAll();
      program.notifyCommand?.abandon();
    },
    hangUp: () => program.notifyCommand?.hangUp(),
    interrupt: () => program.prompt?.onSigint() ?? false,
  });

  try {
    const status = await run(program, () => leave(130, "hurried"));
    leave(status);
  } catch (error) {
    const message = withoutSecrets(plainText(messageOf(error)), program);
    program.screen.line(`loopchat: ${message}`, "stderr", "red");
    leave(error instanceof Failure && error.kind === "usage" ? 2 : 1);
  }
}

/**
 * Redacts an error message. A bad argument may hold a key before there is a session, and only the session knows the
 * panel's token.
 */
function withoutSecrets(text: string, { opened }: Program): string {
  const withoutKeys = keysAmong(process.argv.slice(2), process.env).redact(text);
  return opened?.ctx.session.redact(withoutKeys) ?? withoutKeys;
}

/** Runs the REPL, one LINE or a script, and returns the exit status. */
async function run(program: Program, cancelAll: () => void): Promise<number> {
  const { screen } = program;
  // A deleted working directory is reported here, because yargs would fail on it with a worse message.
  workingDirectory();
  const invocation = await readInvocation(process.argv.slice(2), process.env);
  if (invocation.printOnly) {
    screen.line(invocation.printOnly);
    return 0;
  }
  const { words, json } = invocation;
  const hasLine = words.length > 0;
  const isAtTerminal = process.stdin.isTTY && process.stdout.isTTY && !json;
  const hasKeyboard = isAtTerminal && !(hasLine && isBackgroundJob());

  const opened = await openOnScreen(program, invocation, hasKeyboard);
  program.opened = opened;
  const exitStatus = new ExitStatus(opened.session);
  if (invocation.notifyCommand) {
    const { NotifyCommand } = await import("./cli/notify-command.js");
    program.notifyCommand = new NotifyCommand(invocation.notifyCommand, opened);
  }
  await openChat(opened, invocation, hasKeyboard);
  await openTranscript(opened, invocation, hasKeyboard);
  await prepare(opened, invocation);
  if (hasKeyboard) program.prompt = openPrompt(opened, screen, invocation, hasLine ? cancelAll : undefined);

  if (program.prompt && !hasLine) {
    screen.line(screen.wrapped(opened.ctx.session.wording.greeting), "stdout", "dim");
    setImmediate(warmUp, opened);
    await runRepl(opened, program.prompt.lines());
    return 0;
  }
  const lines = hasLine ? [await takeLine(opened, words)] : scriptLines();
  const last = await runRepl(opened, lines, exitStatus.beginLine);
  if (!opened.wantsExit) await opened.ctx.loops.idle();
  const { status, isVerdict } = exitStatus.of(last);
  // The last notifications and saves can still fail, so the session is closed before the status is final.
  await closeSession(opened);
  const hasFailedSince = opened.ctx.session.leftUndone.size > 0 && !isVerdict;
  return status || (hasFailedSince ? 1 : 0);
}

async function openOnScreen(program: Program, { options, json }: Invocation, hasKeyboard: boolean) {
  const { screen } = program;
  const isReadByPerson = process.stdout.isTTY && !json;
  const { LC_ALL, LC_MESSAGES, LANG } = process.env;
  const locale = isReadByPerson ? LC_ALL || LC_MESSAGES || LANG : undefined;
  const wording = await loadWording(languageOf(options.lang ?? locale ?? "") ?? "en");
  const opened = openSession(options, {
    wording,
    showSecret: (text) => screen.line(text, isReadByPerson ? "stdout" : "stderr"),
    exiting: program.exiting.signal,
    finishDeliveries: () => program.notifyCommand?.finish(),
    drained: () => screen.drained(),
    asDisplayed: screen.isRich && !json ? keepLastRedraw : undefined,
    ask: hasKeyboard ? async (...question) => program.prompt?.ask(...question) : undefined,
  });
  if (json) opened.bus.subscribe(jsonOutput(screen));
  else opened.bus.subscribe(textOutput(screen, hasKeyboard, wording), { canRedraw: true });
  return opened;
}

/** Restores the chat for --continue, and starts saving it. A script saves its chat only if it continues one. */
async function openChat({ ctx }: OpenSession, { continues, keepsChat }: Invocation, hasKeyboard: boolean) {
  const continued = continues ? latestChat(ctx.session) : undefined;
  if (continued) await continueFrom(ctx, continued, hasKeyboard);
  if (keepsChat && (hasKeyboard || continued)) ctx.session.onEntry = keepChat(ctx.session, continued);
}

async function openTranscript({ ctx }: OpenSession, { resume, record }: Invocation, hasKeyboard: boolean) {
  if (resume) await resumeFrom(ctx, resume, record, hasKeyboard);
  else if (record) startRecording(ctx, record);
}

async function prepare({ session, ctx }: OpenSession, { plugins, web }: Invocation): Promise<void> {
  for (const file of plugins) {
    try {
      const { importPlugin } = await import("./cli/import-plugin.js");
      const plugin = await importPlugin(pathToFileURL(resolvePath(file, ctx.session.settings)).href);
      if (typeof plugin.default !== "function") throw new Error("its default export is not a function");
      await plugin.default(session);
    } catch (error) {
      throw usageError(`cannot load plugin ${file}: ${messageOf(error).replace(/ imported from .*/, "")}`);
    }
  }
  if (web) await showPanel(ctx);
}

function openPrompt(
  { session, ctx }: OpenSession,
  screen: Screen,
  { keepsChat }: Invocation,
  cancelAll?: () => void,
): Prompt {
  const prompt = new Prompt(screen, {
    cancelAll,
    question: ctx.session.wording.allow,
    label() {
      const count = ctx.loops.active().length;
      return count > 0 ? `[${ctx.session.wording.loopCount(count)}] > ` : "> ";
    },
    complete: (line) => complete(ctx, line),
    awaitsCommand,
    mayStore: (line) => keepsChat && ctx.session.masker.mask(line) === line,
    runAtOnce(line) {
      const isUrgent = actsAtOnce(ctx, line);
      if (isUrgent) void session.run(line);
      return isUrgent;
    },
  });
  session.subscribe(({ type }) => {
    if (type.startsWith("loop_")) prompt.update();
  });
  return prompt;
}

/** Builds the LINE from the command line's words. If it is a prompt, piped input is attached. */
async function takeLine({ ctx }: OpenSession, words: string[]): Promise<Line> {
  const line = lineFromWords(words);
  const name = commandOf(line)?.name;
  const isPrompt =
    name === undefined || ctx.commands.all().some((known) => known.name === name && known.looped === "model");
  // The hint is for a terminal only, because cron gives every job an empty pipe, and mails whatever the job prints.
  if (name === "loop" && isPipe() && process.stderr.isTTY)
    showNotice(ctx, "info", "hint: /loop reads no piped input; to send output, use --watch COMMAND");
  if (!isPrompt || process.stdin.isTTY) return { text: line };

  const text = await pipedInput((level, notice) => showNotice(ctx, level, notice));
  if (text.trim()) return { text: line, pipedInput: markAsData({ source: "piped input", text }) };
  if (isRedirected()) showNotice(ctx, "warning", "the piped input is empty, so the prompt goes without it");
  return { text: line };
}

async function closeSession({ session, ctx }: OpenSession): Promise<void> {
  const count = ctx.loops.live().filter((loop) => isInBackground(loop) || !loop.isActive).length;
  await session.dispose();
  if (count > 0) showNotice(ctx, "info", ctx.session.wording.stoppedLoops(count));
}

/** Loads the SDK and Node's fetch while the user types the first line. It sends nothing. */
function warmUp({ ctx }: OpenSession): void {
  const load = async () => {
    await Promise.all([import("./chat/endpoint/request.js"), ctx.session.endpoint.server?.connect()]);
    const response = await fetch("data:,", { method: "POST", body: "{}" });
    await response.text();
  };
  setTimeout(() => load().catch(() => {}), 50).unref();
}

void main();
