export type FailureCause =
  | "usage"
  | "no_model"
  | "auth"
  | "quota"
  | "endpoint"
  | "context"
  | "timeout"
  | "tools"
  | "budget"
  | "paused"
  | "unmet"
  | "fail_on"
  | "exited"
  | "other";

/** An expected error, with a message that a person can act on. */
export class Failure extends Error {
  /** The option or argument that is at fault, so that a form can show the error beside it. */
  about?: string;
  /** The cause in a few words, for a notification. It never quotes a command, which may hold a password. */
  brief?: string;

  constructor(
    readonly kind: FailureCause,
    message: string,
  ) {
    super(message);
  }
}

export const withBrief = <T extends Failure>(failure: T, brief: string | undefined): T =>
  Object.assign(failure, { brief });

export const usageError = (message: string, about?: string): Failure =>
  Object.assign(new Failure("usage", message), { about });

/** Runs `step`, and sets `about` on a Failure that it throws, to name the option at fault. */
export function tagErrors<T>(about: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (error instanceof Failure) error.about ??= about;
    throw error;
  }
}

/** A usage error whose message also shows the correct usage. */
export class FailureWithUsage extends Failure {
  constructor(problem: string, usage: string) {
    super("usage", `${problem}\nusage: ${usage}`);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Extracts "no such file or directory" from "ENOENT: no such file or directory, open 'x'". */
export const reasonOf = (error: unknown): string => /^E[A-Z]+: ([^,]+)/.exec(messageOf(error))?.[1] ?? messageOf(error);

/** Returns the cause of an error in one line, without any advice that follows it. */
export function briefOf(error: unknown): string {
  const brief = error instanceof Failure ? error.brief : undefined;
  return brief ?? messageOf(error).split("\n", 1).join("");
}
