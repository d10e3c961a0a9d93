const KIB = 1024;
const MIB = 1024 * KIB;

/** Bytes where a file or a request is measured, characters in decoded text. HELP.md states them under "limits". */
export const LIMITS = {
  line: MIB,
  pipedInput: 8 * MIB,
  reply: 8 * MIB,
  output: 64 * KIB,
  diff: 8 * MIB,
  /** Chat rooms refuse a message of 2,000 characters. */
  notification: 1899,
  backlog: 16 * MIB,
  outputLine: 64 * MIB,
};

export const formatLimit = (bytes: number): string => (bytes >= MIB ? `${bytes / MIB} MiB` : `${bytes / KIB} KiB`);
