import type { SessionEvent } from "../../events/events.js";
import type { Wording } from "../../messages/en.js";
import { jsonLine } from "../../system/json.js";
import { inBlocks } from "./blocks.js";
import { notifyTerminal } from "./notification.js";
import { Renderer } from "./render.js";
import type { Screen } from "./screen.js";
import { StatusLine } from "./status-line.js";

type Listener = (event: SessionEvent) => void;

export function textOutput(screen: Screen, hasKeyboard: boolean, wording: Wording): Listener {
  const renderer = new Renderer(screen, wording);
  const render = inBlocks((event) => renderer.render(event));
  const status = screen.isRich
    ? new StatusLine(screen, wording, hasKeyboard ? wording.escapeOrInterrupt : "Ctrl+C")
    : undefined;
  return (event) => {
    status?.onEvent(event);
    // A notification is sent at once, even if its loop's output has to wait for the foreground.
    if (event.type === "notification") notifyTerminal(screen, event.facts?.short ?? event.text);
    else render(event);
  };
}

export function jsonOutput(screen: Screen): Listener {
  // A plugin's console.log must not land among the events.
  globalThis.console = new console.Console(process.stderr);
  return (event) => {
    process.stdout.write(jsonLine(event));
    if (event.type === "notification" && !process.stdout.isTTY)
      notifyTerminal(screen, event.facts?.short ?? event.text);
  };
}
