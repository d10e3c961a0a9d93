import { describeAlert } from "../../messages/alert.js";
import { LIMITS } from "../../system/limits.js";
import { subscribe } from "./store.js";
import { w } from "./words.js";

export const mayAskToNotify = (): boolean => "Notification" in window && Notification.permission === "default";

/** Counts unseen news in the tab's title, and shows a browser notification for each of a loop's notifications. */
export function startAlerts(): void {
  let unseen = 0;
  const isSeen = () => !document.hidden && document.hasFocus();
  const show = (count: number) => {
    unseen = count;
    document.title = count > 0 ? `(${count}) loopchat` : "loopchat";
  };
  const clearIfSeen = () => {
    if (isSeen()) show(0);
  };
  for (const name of ["focus", "visibilitychange"]) addEventListener(name, clearIfSeen, true);
  subscribe((event) => {
    if (event.type === "iteration_end" && !event.quiet && event.result !== "cancelled" && !isSeen()) show(unseen + 1);
    if (event.type === "notification" && "Notification" in window && Notification.permission === "granted") {
      const { facts } = event;
      const body = facts ? describeAlert(w, facts.alert, facts.info, LIMITS.desktopNotification) : event.text;
      // The tag keeps two open tabs from showing it twice.
      new Notification("loopchat", { body, tag: `${event.time} ${body}` });
    }
  });
}
