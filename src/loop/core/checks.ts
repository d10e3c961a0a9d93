import type { Context } from "../../chat/context.js";
import type { BodyKind, LoopSpec } from "../../events/loop-config.js";
import { type Failure, usageError } from "../../system/failure.js";
import { checkCommandLength } from "../../system/process/shell.js";
import { formatDuration, SECOND } from "../../system/time/duration.js";
import { withDefaults } from "../parse/defaults.js";
import { commandsOf, hasCondition, isOnce, isWatch, observes } from "../parse/spec.js";
import type { Schedule } from "../schedule/schedule.js";

const MIN_REMOTE_INTERVAL_MS = 10 * SECOND;

type Rule = [applies: unknown, problem: string, about?: string];

/** Returns the shortest time allowed between two model calls of a loop. */
export function minIntervalMsOf({ session }: Context, model?: string): number {
  const isLocal = session.endpoint.isLocal(session.endpoint.choiceOf(model));
  return session.settings.minIntervalMs ?? (isLocal ? 0 : MIN_REMOTE_INTERVAL_MS);
}

/** Throws a usage error for a loop that makes no sense, could never run, or would pay too often. */
export function checkSpec(ctx: Context, spec: LoopSpec, kind: BodyKind, schedule: Schedule): void {
  const conflict = findConflict(ctx, spec, kind);
  if (conflict) throw conflict;
  for (const command of commandsOf(spec)) checkCommandLength(command);
  if (spec.cron && spec.forMs !== undefined && schedule.dueAt() >= spec.forMs) {
    throw usageError(`--cron "${spec.cron}" does not match within --for ${formatDuration(spec.forMs)}`);
  }
  if (kind === "model") checkMinInterval(ctx, spec, schedule);
}

/**
 * Throws if the interval is too short for the model. A resume checks again, as the session's model may have changed.
 */
export function checkMinInterval(ctx: Context, { model }: LoopSpec, { minGapMs }: Schedule): void {
  const minMs = minIntervalMsOf(ctx, model);
  if (minGapMs < minMs) {
    throw usageError(
      `interval ${formatDuration(minGapMs)} is too short: a loop that calls this model needs ${formatDuration(minMs)} or more (start loopchat with --min-interval to change that)`,
      "floor",
    );
  }
}

function findConflict(ctx: Context, spec: LoopSpec, kind: BodyKind): Failure | undefined {
  const watches = isWatch(spec);
  const pollingOptions = {
    "--watch": spec.watch.length,
    "--changes": spec.changes,
    "--cron": spec.cron,
    "--at": spec.at,
    "--until-ok": spec.untilOk,
    "--confirm": spec.confirm,
    "a self-paced interval": spec.slowestMs,
  };
  const conflicting = spec.follow && firstGiven(pollingOptions);
  const needModel = {
    "--model": spec.model,
    "--context": spec.context,
    "--budget": spec.budget,
    "--until-true": spec.untilTrue,
    "--notify-if": spec.notifyIf,
  };
  const unusedOption = kind === "model" ? undefined : firstGiven(needModel);
  const { endpoint } = ctx.session;
  const hasTools = endpoint.offersTools(endpoint.choiceOf(spec.model));
  const rules: Rule[] = [
    [conflicting, `--follow takes lines as they come, so it cannot be used with ${conflicting}`, "follow"],
    [
      unusedOption,
      `${unusedOption} needs a prompt${spec.body && `: ${spec.body} calls no model`}`,
      unusedOption?.slice(2),
    ],
    [spec.background && spec.context === "chat", "--context chat cannot be used with --bg: use last or fresh"],
    [spec.changes && kind === "model", "--changes needs a /command; for a prompt, use --watch COMMAND"],
    [spec.changes && watches, "give --changes or --watch, not both"],
    ...rulesOfIgnoring(spec),
    ...rulesOfStarting(spec),
    ...rulesOfConfirming(ctx, spec, kind),
    [spec.notify && spec.notifyIf, "give --notify or --notify-if, not both"],
    [spec.notifyIf && !hasTools, "--notify-if needs tools, and the model has none; use --notify"],
    [spec.untilOk && !watches && kind !== "program", "--until-ok needs a command: --watch COMMAND, /run or /git"],
    [spec.untilTrue && !hasTools, "--until-true needs tools, and the model has none; use --until REGEX", "until-true"],
  ];
  const [, problem, about] = rules.find(([applies]) => applies) ?? [];
  return problem ? usageError(problem, about) : undefined;
}

const rulesOfIgnoring = (spec: LoopSpec): Rule[] => [
  [spec.ignore.length > 0 && !observes(spec), "--ignore needs --watch, --changes or --follow"],
  [spec.ignoreNoise && !observes(spec), "--ignore-noise needs --watch, --changes or --follow", "ignore-noise"],
  [spec.ignoreDrift && !observes(spec), "--ignore-drift needs --watch or --changes", "ignore-drift"],
  [
    spec.ignoreDrift && spec.follow,
    "--ignore-drift compares whole outputs; for --follow, use --ignore-noise",
    "ignore-drift",
  ],
];

const rulesOfStarting = (spec: LoopSpec): Rule[] => [
  [spec.at && spec.cron, "give --at or --cron, not both", "at"],
  [isOnce(spec) && (spec.forMs || (spec.count ?? 1) > 1), "--at runs once; to repeat, give an interval too", "at"],
];

function rulesOfConfirming({ session }: Context, spec: LoopSpec, kind: BodyKind): Rule[] {
  const { confirm } = spec;
  if (!confirm) return [];
  const { count = Infinity } = withDefaults(spec, kind);
  // A change needs one more look than a condition does: the first, from which the others differ.
  const fewest = hasCondition(spec) ? confirm : confirm + 1;
  return [
    [
      !observes(spec) && !hasCondition(spec),
      "--confirm has nothing to confirm: give --watch, --changes, or a condition such as --until or --fail-on",
      "confirm",
    ],
    [
      count < fewest && !session.settings.stateDir,
      `--confirm ${confirm} needs at least ${fewest} iterations, and this loop has ${count}; allow more, or start loopchat with --state to count across runs`,
      "confirm",
    ],
  ];
}

const firstGiven = (options: Record<string, unknown>) => Object.keys(options).find((name) => options[name]);
