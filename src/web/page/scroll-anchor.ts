import { options } from "preact";

// Keeps what is being read or pointed at in place, by scrolling the list. The browser's own scroll anchoring
// does not know what that is, and is off at the top. The form is outside the list, so this never moves it.

const OPEN_ITERATION = "details[open]";
const OPEN_ROW = ".row:has(.history)";
/** This covers a row above that loses a line or its buttons. More would look like a gap. */
const MAX_TOP_PADDING = 40;

/** The open row or open iteration that the user last clicked. */
let lastUsed: Element | undefined;
/**
 * Blank space above the rows, which makes up for what scrolling cannot: a fraction of a pixel, or a move past the top.
 */
let topPadding = 0;

/** Wraps every render, so that it neither moves what the user has opened nor loses the keyboard focus. */
export function keepScrollAnchored(): void {
  addEventListener("click", noteUse, true);
  options.debounceRendering = (render) => queueMicrotask(() => keepingFocus(() => keepingPosition(render)));
}

function noteUse({ target }: Event): void {
  const isReading = target instanceof Element && target.closest(".head, .history");
  if (isReading) lastUsed = target.closest("details, .row") ?? undefined;
}

function keepingPosition(render: () => void): void {
  const list = document.querySelector(".list") as HTMLElement;
  const offsetOf = (element: Element) => element.getBoundingClientRect().top - list.getBoundingClientRect().top;
  const anchor = beingRead(list);
  const before = anchor ? offsetOf(anchor) : 0;
  render();
  if (!lastUsed?.matches(`${OPEN_ITERATION}, ${OPEN_ROW}`)) lastUsed = undefined;
  if (!list.querySelector(`${OPEN_ROW}, .rows:hover`)) dropPadding(list);
  else if (anchor?.isConnected) scrollWithPadding(list, offsetOf(anchor) - before);
}

function scrollWithPadding(list: HTMLElement, distance: number): void {
  // Setting the position again would stop a scroll that the user has under way.
  if (distance === 0) return;
  const wanted = list.scrollTop - topPadding + distance;
  const top = Math.max(0, Math.ceil(wanted));
  topPadding = Math.min(top - wanted, MAX_TOP_PADDING);
  list.style.setProperty("--top-padding", `${topPadding}px`);
  // A short list needs blank space below it, to be scrolled at all.
  list.style.setProperty("--least-height", `${top + list.offsetHeight}px`);
  list.scrollTo(0, top);
}

function dropPadding(list: HTMLElement): void {
  topPadding = 0;
  list.removeAttribute("style");
}

function beingRead(list: Element): Element | undefined {
  const view = list.getBoundingClientRect();
  const isInView = (element: Element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > view.top && top < view.bottom;
  };
  const near = lastUsed ? [...lastUsed.querySelectorAll(OPEN_ITERATION), lastUsed] : [];
  const others = [...list.querySelectorAll(OPEN_ITERATION), ...list.querySelectorAll(OPEN_ROW)];
  // A button under the pointer comes first, or a click could hit another.
  const aimedAt = list.querySelectorAll(".actions:hover");
  return [...aimedAt, ...near, ...others, ...list.querySelectorAll(".row:hover")].find(isInView);
}

/** If a render removes the focused button, the focus moves to the toggle of the same row. */
function keepingFocus(render: () => void): void {
  const focused = document.activeElement;
  const toggle = focused?.closest(".row")?.querySelector("button");
  render();
  if (!toggle || document.activeElement !== document.body) return;
  const nextFocus = focused instanceof HTMLElement && focused.isConnected ? focused : toggle;
  nextFocus.focus({ preventScroll: true });
}
