import type { Env } from "../../system/folders.js";
import { LIMITS } from "../../system/limits.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { Screen } from "./screen.js";

/** Sends the bell and a desktop notification to whichever output is a terminal, and never into a pipe. */
export function notifyTerminal({ env }: Screen, message: string): void {
  const terminal = [process.stdout, process.stderr].find((stream) => stream.isTTY);
  terminal?.write(env.TERM === "dumb" ? "\x07" : `\x07${notificationFor(env, message)}`);
}

/** Picks one escape sequence, because a terminal that knows several would show a notification for each. */
export function notificationFor(env: Env, message: string): string {
  const { TERM = "", TERM_PROGRAM } = env;
  const text = oneLine(message, LIMITS.desktopNotification);
  let sequence = `\x1b]9;loopchat: ${text}\x07`;
  if (env.KITTY_WINDOW_ID || TERM === "xterm-kitty" || TERM_PROGRAM === "vscode")
    sequence = `\x1b]99;;loopchat: ${text}\x1b\\`;
  else if (env.KONSOLE_VERSION || /^(foot|rxvt)/.test(TERM))
    sequence = `\x1b]777;notify;loopchat;${text.replaceAll(";", ",")}\x07`;
  return env.TMUX ? `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}\x1b\\` : sequence;
}
