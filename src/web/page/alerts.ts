import { describeAlert } from "../../messages/alert.js";
import { LIMITS } from "../../system/limits.js";
import { isFailing } from "./row.js";
import { state, subscribe } from "./store.js";
import { w } from "./words.js";

export const mayAskToNotify = (): boolean => "Notification" in window && Notification.permission === "default";

/**
 * Counts unseen news and failing loops in the tab's title, and shows a browser notification for each of a loop's
 * notifications.
 */
export function startAlerts(): void {
  let unseen = 0;
  const isSeen = () => !document.hidden && document.hasFocus();
  const show = (count: number) => {
    unseen = count;
    const failing = state.view.loops.filter(isFailing).length;
    const name = failing > 0 ? `▲ ${w.panel.failingLoops(failing)} · loopchat` : "loopchat";
    document.title = count > 0 ? `(${count}) ${name}` : name;
  };
  const clearIfSeen = () => {
    if (isSeen()) show(0);
  };
  for (const name of ["focus", "visibilitychange"]) addEventListener(name, clearIfSeen, true);
  subscribe((event) => {
    if (event.type === "loops") show(unseen);
    if (event.type === "iteration_end" && !event.quiet && event.result !== "cancelled" && !isSeen()) show(unseen + 1);
    if (event.type === "notification" && "Notification" in window && Notification.permission === "granted") {
      const { facts } = event;
      const body = facts ? describeAlert(w, facts.alert, facts.info, LIMITS.desktopNotification) : event.text;
      // The tag keeps two open tabs from showing it twice.
      new Notification("loopchat", { body, tag: `${event.time} ${body}` });
    }
  });
}
