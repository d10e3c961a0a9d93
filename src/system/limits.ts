const KIB = 1024;
const MIB = 1024 * KIB;

/**
 * Sizes are in bytes for a file or a request, and in characters for decoded text. HELP.md states them under "limits".
 */
export const LIMITS = {
  line: MIB,
  /** Linux allows an argument 128 KiB, and the set-up of the shell takes a little of that. */
  command: 127 * KIB,
  pipedInput: 8 * MIB,
  reply: 8 * MIB,
  output: 64 * KIB,
  diff: 8 * MIB,
  /** A notification stays well under 2,000 characters, the most that chat rooms such as Discord accept. */
  notification: 1899,
  desktopNotification: 200,
  backlog: 16 * MIB,
  outputLine: 64 * MIB,
};

export const formatLimit = (bytes: number): string => (bytes >= MIB ? `${bytes / MIB} MiB` : `${bytes / KIB} KiB`);
