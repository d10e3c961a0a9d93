import type { Budget, Ending, NoiseHint, Pace } from "../loop/facts.js";
import { formatDuration } from "../system/duration.js";
import { formatCount, formatUsd } from "../system/numbers.js";

const HOPELESS = { auth: "the API key was refused", quota: "the quota is spent", no_model: "no model is connected" };

const budget = (limit: Budget) => ("usd" in limit ? formatUsd(limit.usd) : `${formatCount(limit.tokens)} tokens`);

/** The words of status messages. What the model is told is not here. */
export const en = {
  // The plan
  pace(pace: Pace): string {
    switch (pace.kind) {
      case "interval":
        return `every ${formatDuration(pace.ms)}`;
      case "back_off":
        return `every ${formatDuration(pace.fromMs)}..${formatDuration(pace.toMs)} (now ${formatDuration(pace.nowMs)})`;
      case "cron":
        return `on cron "${pace.expression}"`;
      case "follow":
        return `on new lines, at most every ${formatDuration(pace.ms)}`;
      case "launcher":
        return `when ${pace.id} asks`;
    }
  },
  looping: (pace: string) => `Looping ${pace}`,
  upToTimes: (count: number) => `up to ${count} time(s)`,
  forTime: (time: string) => `for ${time}`,
  forTimeOrTicks: (time: string, ticks: number) => `for ${time} or ${ticks} ticks, whichever is longer`,
  atMostCalls: (calls: number) => `at most ${calls} model calls`,
  withBudget: (limit: Budget) => `budget ${budget(limit)}`,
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
  firstRunAt: (time: string) => `First run at ${time}`,
  inBackground: (id: number) => `In the background as loop ${id}; /loop stop ${id} ends it`,

  // Hints
  strayOption: (option: string) =>
    `hint: options go first, with values quoted; "${option}" is part of what is repeated`,
  readsLikeCommand: (line: string) => `hint: this goes to the model as a prompt. To run it instead: /run ${line}`,
  neverExits: (command: string) => `hint: ${command} has not exited yet. If it never does, use --follow, not --watch.`,
  noisy: ({ line, remedy }: NoiseHint) =>
    `hint: three ticks running have changed, lately in "${line}". If that is not news, ${remedy} would quiet it.`,

  // Ticks
  header: (progress: string) => `[loop ${progress}]`,
  runHeader: (progress: string) => `[run ${progress}]`,
  missedTicks: (count: number) => `${count} missed ticks merged into this run`,
  noChange: "no change",
  sameAgain: "the same again",
  interrupted: "interrupted",
  exitStatus: (code: number) => `exit status ${code}`,
  held: (time: string) => `The endpoint asked for a wait: the next request goes at ${time}`,
  news: (id: number, headline: string) => `Loop ${id}: ${headline || "the output changed"}`,
  dropped: (count: number) => `${formatCount(count)} line(s) were dropped, because too many were waiting`,
  leftOver: (count: number) => `the loop ended with ${formatCount(count)} line(s) still waiting`,
  lastRepeats: (count: number) => `Since the last batch, ${formatCount(count)} repeat(s) were only counted`,
  outputGoesAlong: (id: number) => `(the latest output of loop ${id} goes with this prompt)`,
  answerGoesAlong: (id: number) => `(the latest answer of loop ${id} goes with this prompt)`,

  // Cost
  tokens: (count: number) => `${formatCount(count)} tokens`,
  estimatedTokens: (count: number) => `~${formatCount(count)} tokens (estimated)`,
  inAndOut: (input: number, output: number) => `${formatCount(input)} in, ${formatCount(output)} out`,
  atLeast: (cost: string) => `at least ${cost}`,
  costUnknown: "cost unknown",
  estimate: (each: string) => `Estimate: ${each} per iteration`,
  aboutInAll: (amount: string, runs: number) => `about ${amount} for ${runs} iterations`,
  upToInAll: (amount: string, runs: number) => `up to ${amount} for ${runs} iterations`,
  cappedAt: (limit: Budget) => `capped at ${budget(limit)}`,

  // Endings
  finished: (progress: string) => `Loop finished after ${progress} iteration(s)`,
  stopped: (progress: string) => `Loop stopped after ${progress} iteration(s)`,
  cancelled: (progress: string) => `Loop cancelled after ${progress} iteration(s)`,
  paused: (why: string, progress: string, id: number) =>
    `Loop paused${why && ` ${why}`}; ${progress} iteration(s) done. /loop resume ${id} goes on`,
  why(ending: Ending): string {
    switch (ending.kind) {
      case "matched":
        return `--until matched "${ending.text}"`;
      case "fail_on":
        return `--fail-on matched "${ending.text}"`;
      case "exited_ok":
        return "--until-ok held (exit status 0)";
      case "judged":
        return `--until-true held (${ending.reason})`;
      case "exited":
        return `the command exited with status ${ending.exitCode}`;
      case "broken":
        return ending.error;
      case "time":
        return ending.forMs ? `its time (${formatDuration(ending.forMs)}) is up` : "its schedule has ended";
      case "model_cap":
        return `it reached the cap of ${ending.calls} model calls (--budget lifts it)`;
      case "budget":
        return `the next request would cross the budget of ${budget(ending.budget)}`;
      case "unpriced":
        return "the budget is in dollars, but this model has no known price; give it in tokens, like 50k";
      case "no_tools":
        return `${ending.option} needs tools, and this model has none`;
      case "failing":
        return `after ${ending.times} consecutive failures`;
      case "hopeless":
        return `because ${HOPELESS[ending.cause]}`;
      case "count":
      case "paused":
      case "stopped":
      case "cancelled":
        return "";
    }
  },
  neverHeld: "its condition never held",
  failed: (count: number) => `${count} failed`,
  unchanged: (count: number) => `${count} unchanged`,
  callsSaved: (count: number) => `${count} model call(s) saved`,

  // Managing
  states: { waiting: "waiting", running: "running", paused: "paused", ended: "ended" },
  results: { ran: "ran", failed: "failed", skipped: "skipped", cancelled: "cancelled", merged: "merged" },
  done: (progress: string) => `${progress} done`,
  next: (time: string, wait: string) => `next ${time} (in ${wait})`,
  dueNow: "due now",
  fellDue: (count: number) => `${count} tick(s) fell due while the loop was busy, waiting or asleep`,
  repeats: (count: number) => `${formatCount(count)} repeat(s) only counted; the commonest:`,
  noLoops: "No loops.",
  endedLoops: (ids: string) => `Ended before: ${ids} (/loop status ID shows one)`,
  already: (id: number, state: string) => `Loop ${id} is already ${state}.`,
  nothingTo: {
    stop: "No loops to stop.",
    pause: "No loops to pause.",
    resume: "No loops to resume.",
    run: "No loops to run.",
  },
  willPause: (id: number) => `Loop ${id} will be paused when its current run ends.`,
  runsAt: (id: number, time: string) => `Loop ${id} runs at ${time}.`,
  saved: (count: number, file: string) => `Saved ${count} loop(s) to ${file}`,
  timesUntil: (count: number, time: string) => `×${count}, until ${time}`,
  seeInFull: (id: number) => `/loop status ${id} N shows iteration N in full`,
  goesOn: (id: number) => `Loop ${id} goes on.`,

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
