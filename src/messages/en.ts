import type { NoiseHint } from "../events/facts.js";
import { formatUsd, formatCount as n } from "../system/text/numbers.js";

/**
 * The words of status messages. What the model is told is not here, nor are the errors that people search for.
 * Durations and times arrive as text, in the form in which they are typed.
 */
export const en = {
  greeting: "loopchat · /help for commands · try /loop 5s --count 3 /git status",
  punctuation: { comma: ", ", colon: ": " },
  loopCount: (count: number) => `${count} loop${count > 1 ? "s" : ""}`,
  stoppedLoops: (count: number) => `Stopped ${count} loop(s)`,

  // The plan
  every: (interval: string) => `every ${interval}`,
  selfPaced: (range: string, now: string) => `every ${range} (now ${now})`,
  once: "once",
  runningOnce: "Running once",
  onCron: (expression: string) => `on cron "${expression}"`,
  onNewLines: (interval: string) => `on new lines, at most every ${interval}`,
  whenAsked: (launcher: string) => `when ${launcher} asks`,
  looping: (pace: string) => `Looping ${pace}`,
  upToTimes: (count: number) => `up to ${count} time(s)`,
  forTime: (time: string) => `for ${time}`,
  forTimeOrTicks: (time: string, ticks: number) => `for ${time} or ${ticks} ticks, whichever is longer`,
  atMostCalls: (calls: number) => `at most ${calls} model calls`,
  withBudget: (amount: string) => `budget ${amount}`,
  onChangeIn: (commands: string) => `Runs only on a change in: ${commands}`,
  onModel: (name: string) => `Model: ${name}`,
  follows: (command: string) => `Follows: ${command}`,
  stopsWhen: (conditions: string[]) => `Stops when ${conditions.join(", or ")}`,
  failsWhen: (condition: string) => `Fails when ${condition}`,
  replyMatches: (pattern: string) => `the reply matches ${pattern}`,
  outputMatches: (pattern: string) => `the output matches ${pattern}`,
  commandSucceeds: "the command exits 0",
  modelFinds: (claim: string) => `the model finds that ${claim}`,
  ringsIf: (claim: string) => `Rings only if the model finds that ${claim}`,
  keepsGoing: "Keeps going through failures",
  firstRunAt: (time: string) => `First run at ${time}`,
  inBackground: (id: number) => `In the background as loop ${id}; /loop stop ${id} ends it`,

  // Hints
  strayOption: (option: string) =>
    `hint: options go first, with values quoted; "${option}" is part of what is repeated`,
  readsLikeCommand: (line: string) => `hint: this goes to the model as a prompt. To run it instead: /run ${line}`,
  startsWithTime: (line: string) =>
    `hint: the time is only part of the prompt, and sets no schedule. For that: ${line}`,
  neverExits: (command: string) => `hint: ${command} has not exited yet. If it never does, use --follow, not --watch.`,
  neverRings: (id: number) =>
    `hint: loop ${id} has no --notify or --notify-if, so --notify-command hears nothing of it`,
  noisy: ({ line, remedy }: NoiseHint) =>
    `hint: three ticks running have changed, lately in "${line}". If that is not news, ${remedy} would quiet it.`,

  // Ticks. An empty `wait` means now.
  header: (progress: string) => `[loop ${progress}]`,
  runHeader: (progress: string) => `[run ${progress}]`,
  missedTicks: (count: number) => `${count} missed ticks merged into this run`,
  nextRun: (wait: string): string => (wait ? `Next run in ${wait}` : "Next run now"),
  quietSoFar: (count: number, wait: string) => `No change ×${count} · next ${wait ? `in ${wait}` : "now"}`,
  waitingForLines: "Waiting for new lines",
  escapeOrInterrupt: "Esc or Ctrl+C",
  keysStop: (keys: string) => `${keys} stops`,
  noChange: "no change",
  sameAgain: "the same again",
  interrupted: "interrupted",
  exitStatus: (code: number) => `exit status ${code}`,
  held: (time: string) => `The endpoint asked for a wait: the next request goes at ${time}`,
  news: (id: number, headline: string) => `Loop ${id}: ${headline || "the output changed"}`,
  settingAside: (count: number, examples: string, id: number) =>
    `${n(count)} value(s) keep moving, and are now news only if they break their pattern: ${examples} (see /loop status ${id})`,
  inTrouble: (id: number, error: string) => `Loop ${id} is in trouble, and keeps going: ${error}`,
  troubleOver: (id: number) => `Loop ${id} has recovered`,
  withoutModel: (id: number, why: string) => `Loop ${id} goes on without the model: ${why}`,
  goesOnFrom: (ticks: number) =>
    `This loop was cut off after ${ticks} iteration(s), and goes on with what was left of its limits`,
  newsGoesAlong: (count: number) => `(the recent news of ${count} remembered loop(s) goes with this prompt)`,
  dropped: (count: number) => `${n(count)} line(s) were dropped, because too many were waiting`,
  leftOver: (count: number) => `the loop ended with ${n(count)} line(s) still waiting`,
  lastRepeats: (count: number) => `Since the last batch, ${n(count)} repeat(s) were only counted`,
  outputWasCut: "(the output was cut: its start, its end and the lines that stand out go with this prompt)",
  outputGoesAlong: (id: number) => `(the latest output of loop ${id} goes with this prompt)`,
  answerGoesAlong: (id: number) => `(the latest answer of loop ${id} goes with this prompt)`,

  // Cost
  usd: formatUsd,
  seconds: (count: number) => `${count.toFixed(1)}s`,
  tokens: (count: number) => `${n(count)} tokens`,
  estimatedTokens: (count: number) => `~${n(count)} tokens (estimated)`,
  inAndOut: (input: number, output: number) => `${n(input)} in, ${n(output)} out`,
  atLeast: (cost: string) => `at least ${cost}`,
  costUnknown: "cost unknown",
  estimate: (each: string) => `Estimate: ${each} per iteration`,
  aboutInAll: (amount: string, runs: number) => `about ${amount} for ${runs} iterations`,
  upToInAll: (amount: string, runs: number) => `up to ${amount} for ${runs} iterations`,
  cappedAt: (amount: string) => `capped at ${amount}`,

  // Endings. `progress` is like "3" or "3/10".
  finished: (progress: string) => `Loop finished after ${progress} iteration(s)`,
  stopped: (progress: string) => `Loop stopped after ${progress} iteration(s)`,
  cancelled: (progress: string) => `Loop cancelled after ${progress} iteration(s)`,
  paused: (why: string, progress: string, id: number) =>
    `Loop paused${why && ` ${why}`}; ${progress} iteration(s) done. /loop resume ${id} goes on`,
  matched: (option: string, text: string) => `${option} matched "${text}"`,
  conditionHeld: (option: string, detail: string) => `${option} held (${detail})`,
  commandExited: (code: number) => `the command exited with status ${code}`,
  timeIsUp: (time: string) => `its time (${time}) is up`,
  scheduleEnded: "its schedule has ended",
  reachedCap: (calls: number) => `it reached the cap of ${calls} model calls (--budget lifts it)`,
  cutShort: (calls: number, time: string) =>
    `the cap of ${calls} model calls cut its ${time} short; --budget lifts the cap, and with --keep-going a watch goes on without the model`,
  overBudget: (amount: string) => `the next request would cross the budget of ${amount}`,
  unpriced: "the budget is in dollars, but this model has no known price; give it in tokens, like 50k",
  needsTools: (option: string) => `${option} needs tools, and this model has none`,
  afterFailures: (count: number) => `after ${count} consecutive failures`,
  because: {
    auth: "because the API key was refused",
    quota: "because the quota is spent",
    no_model: "because no model is connected",
  },
  neverHeld: "its condition never held",
  failed: (count: number) => `${count} failed`,
  unchanged: (count: number) => `${count} unchanged`,
  callsSaved: (count: number) => `${count} model call(s) saved`,

  // Managing
  states: { waiting: "waiting", running: "running", paused: "paused", ended: "ended" },
  results: {
    denied: "denied",
    ran: "ran",
    failed: "failed",
    skipped: "skipped",
    cancelled: "cancelled",
    merged: "merged",
  },
  done: (progress: string) => `${progress} done`,
  next: (time: string, wait: string) => `next ${time} (in ${wait})`,
  waitsFor: {
    retry: "waits to try the endpoint again",
    turn: "waits for its turn at the model",
    approval: "waits for your approval in the terminal",
  },
  pausesAfterRun: "pauses when this run ends",
  dueNow: "due now",
  fellDue: (count: number) => `${count} tick(s) fell due while the loop was busy, waiting or asleep`,
  repeats: (count: number) => `${n(count)} repeat(s) only counted; the commonest:`,
  setAside: (count: number) => `${n(count)} value(s) set aside, and how they have moved of late:`,
  courses: { rising: "rising", falling: "falling", token: "differs on every look" },
  remembered: { running: "running in another process", cutOff: "remembered, cut off", ended: "remembered, ended" },
  lastTickAt: (time: string) => `last tick ${time}`,
  noLoops: "No loops.",
  noLiveLoops: "No loop is running. These have ended:",
  endedLoops: (ids: string) => `Ended before: ${ids} (/loop status ID shows one)`,
  already: (id: number, state: string) => `Loop ${id} is already ${state}.`,
  nothingTo: {
    stop: "No loops to stop.",
    pause: "No loops to pause.",
    resume: "No loops to resume.",
    run: "No loops to run.",
  },
  willPause: (id: number) => `Loop ${id} will be paused when its current run ends.`,
  goesOn: (id: number) => `Loop ${id} goes on.`,
  runsAt: (id: number, time: string) => `Loop ${id} runs at ${time}.`,
  noExtraTick: {
    ended: (id: number) => `Loop ${id} has already ended.`,
    paused: (id: number) => `Loop ${id} is paused; /loop resume ${id} goes on.`,
    launcher: (id: number) => `Loop ${id} runs only when its launcher asks.`,
    last_run: (id: number) => `Loop ${id} is on its last run.`,
  },
  saved: (count: number, file: string) => `Saved ${count} loop(s) to ${file}`,
  timesUntil: (count: number, time: string) => `×${count}, until ${time}`,
  seeInFull: (id: number) => `/loop status ${id} N shows iteration N in full`,

  // The approval question. Its answers are y, n and a in every language.
  wants: {
    run: "The model wants to run:",
    readSecret: "The model wants to read a file that may hold secrets:",
    readOutside: "The model wants to read outside the working directory:",
  },
  wantsLoop: "The model wants to start a background loop:",
  /** With no `rule`, `a` allows only the very same request. */
  answers: (rule: string) => `y = yes, n = no, a = always allow ${rule ? `"${rule}"` : "exactly this"} in this session`,
  laterRunsNeverAsk: "Only this first run asks, so a is what lets later runs work.",
  allow: "Allow?",

  // The command list
  commandsTitle: "Commands",
  anyOtherLine: "Any other line goes to the model.",
  topics: (names: string) => `Topics for /help TOPIC: ${names}`,
  commands: {
    loop: "repeat a prompt or a command",
    loops: "list and manage loops",
    git: "look at the repository",
    run: "run a shell command",
    model: "show or switch the model",
    status: "show the endpoint, tokens and cost",
    clear: "forget the conversation",
    record: "keep a transcript",
    approval: "set how tools are approved",
    allow: "approve a command ahead",
    help: "show this, or a manual page",
    exit: "leave",
  },

  // The panel
  panelAt: (url: string) => `The panel is at ${url}`,
  fromPanel: (line: string) => `From the panel: ${line}`,
  panel: {
    activity: "Activity",
    loops: "Loops",
    empty: "No loops yet. Start one with the form, or type this in the terminal:",
    noRuns: "It has not run yet.",
    allowNotifications: "Allow notifications",
    connection: {
      connecting: "Connecting…",
      reconnecting: "Reconnecting… Is loopchat still running?",
      ended: "The session ended, and its loops with it.",
      refused: "This page has no valid token. Type /loops web in the terminal, and open that address.",
    },
    failing: "failing",
    pausedBecause: (why: string) => `Paused ${why || "on request"}`,
    nextIn: (wait: string) => `next in ${wait}`,
    strip: (quiet: number, news: number, failed: number) =>
      `Last ticks: ${quiet} quiet, ${news} with news, ${failed} failed`,
    actions: { run: "Run now", pause: "Pause", resume: "Resume", stop: "Stop" },
    fillFailed: (id: string, error: string) => `The plugin "${id}" failed here: ${error}`,
    form: {
      title: "New loop",
      interval: "Interval",
      body: "Prompt or /command",
      bodyExample: "what changed?",
      command: "Command to look at (optional)",
      sourceKind: "How to look at it",
      sources: { watch: "watch", follow: "follow" },
      condition: "Stop condition (optional)",
      stopKind: "Kind of condition",
      stops: { until: "done on regex", "fail-on": "fail on regex", "until-true": "model finds" },
      noise: "Ignore noise, such as ages and clocks",
      notify: "Notify me of news",
      start: "Start",
    },
  },
};

export type Wording = typeof en;
