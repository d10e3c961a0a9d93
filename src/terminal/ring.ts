import { oneLine } from "../system/plain-text.js";
import type { Screen } from "./screen.js";

/** The bell and a desktop notification, to whichever output is a terminal and never into a pipe. */
export function ring({ env }: Screen, news: string): void {
  const terminal = [process.stdout, process.stderr].find((stream) => stream.isTTY);
  const text = oneLine(news, 200);
  // Terminals that know both sequences would notify twice, so each gets one.
  const wants777 = env.VTE_VERSION || env.KONSOLE_VERSION || /^(foot|rxvt)/.test(env.TERM ?? "");
  const sequence = wants777
    ? `\x1b]777;notify;loopchat;${text.replaceAll(";", ",")}\x07`
    : `\x1b]9;loopchat: ${text}\x07`;
  const throughTmux = env.TMUX ? `\x1bPtmux;\x1b${sequence}\x1b\\` : sequence;
  terminal?.write(env.TERM === "dumb" ? "\x07" : `\x07${throughTmux}`);
}
