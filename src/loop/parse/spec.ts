import type { BodyKind, LoopSpec } from "../../events/loop-config.js";
import { textOfPattern } from "../../system/text/pattern.js";

export const MAX_COUNT = 100;
export const MAX_NAME_LENGTH = 80;
export const DEFAULT_COUNT = 10;
export const CONTEXTS = ["chat", "last", "fresh"] as const;

export const loopSpec = (given: Partial<LoopSpec> = {}): LoopSpec => ({
  body: "",
  isCommand: false,
  background: false,
  watch: [],
  ignore: [],
  changes: false,
  untilOk: false,
  notify: false,
  ...given,
});

/** Whether the loop has --watch or --follow. */
export const isWatch = ({ watch, follow }: LoopSpec): boolean => watch.length > 0 || follow !== undefined;

/** Whether the loop runs its body only on news: it has --watch, --follow or --changes. */
export const observes = (spec: LoopSpec): boolean => isWatch(spec) || spec.changes;

/** Whether the loop observes, or repeats a command until a condition holds. Waiting then costs nothing. */
export const observesOrAwaits = (spec: LoopSpec, kind: BodyKind): boolean =>
  observes(spec) || (kind === "program" && hasCondition(spec));

export const hasGoal = ({ until, untilOk, untilTrue }: LoopSpec): boolean => Boolean(until || untilOk || untilTrue);

export const hasCondition = (spec: LoopSpec): boolean => hasGoal(spec) || spec.failOn !== undefined;

/** Returns --until, --fail-on and --until-ok as one text, so that a restart can tell whether they have changed. */
export const conditionsOf = ({ until, failOn, untilOk }: LoopSpec): string =>
  JSON.stringify([until && textOfPattern(until), failOn && textOfPattern(failOn), untilOk]);

/** Whether the loop starts by --cron or --at, when the user may no longer be there. */
export const isScheduled = ({ cron, at }: LoopSpec): boolean => Boolean(cron || at);

/** Returns the shell line of a slash command: `/run make` becomes `make`, and `/git log` becomes `git log`. */
export const shellLineOf = (command: string): string => command.replace(/^\/(run\s+)?/i, "");

/** Returns the commands that the loop watches or follows. */
export const commandsOf = ({ watch, follow }: LoopSpec): string[] => (follow ? [follow] : watch);

/** Returns all the commands that a loop runs, as one shell text. */
export const shellTextOf = (commands: string[], body: string, callsModel: boolean): string =>
  [...commands, callsModel ? "" : shellLineOf(body)].join("\n");

export const notifies = ({ notify, notifyIf }: LoopSpec): boolean => notify || notifyIf !== undefined;

export const isOnce = ({ at, intervalMs, cron }: LoopSpec): boolean => Boolean(at) && !intervalMs && !cron;
