import type { PanelEvent } from "../view.js";
import { listen, token } from "./api.js";

const RETRY_MS = 1000;

export type StreamEvent = PanelEvent | { type: "stream"; isOpen: boolean };

/**
 * One tab holds the event stream and passes it on to the others, because a browser allows only six connections to an
 * address.
 */
export function shareStream(onEvent: (event: StreamEvent) => void): void {
  const name = `events ${token}`;
  const tabs = new BroadcastChannel(name);
  let hasEnded = false;
  const receive = (event: StreamEvent) => {
    hasEnded ||= event.type === "session_end";
    onEvent(event);
  };
  const broadcast = (event: StreamEvent) => {
    tabs.postMessage(event);
    receive(event);
  };
  tabs.onmessage = ({ data }) => receive(data);

  // The lock goes to the next tab when this one closes.
  void navigator.locks.request(name, async () => {
    while (!hasEnded) {
      await listen(() => broadcast({ type: "stream", isOpen: true }), broadcast).catch(() => {});
      broadcast({ type: "stream", isOpen: false });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  });
}
