import { options } from "preact";

// Keeps what is being read in place. The browser's own scroll anchoring does not know what that is, and is off at the
// top of a page.

const OPEN_ITERATION = "details[open]";
const OPEN_ROW = ".row:has(.history)";

/** The open row, open iteration or form that the user last clicked or typed in. */
let lastUsed: Element | undefined;
/**
 * Blank space above the rows, which makes up for what scrolling cannot: a fraction of a pixel, or a move past the top.
 */
let topPadding = 0;

/** Wraps every render, so that it neither moves what the user has opened nor loses the keyboard focus. */
export function keepScrollAnchored(): void {
  for (const name of ["click", "input"]) addEventListener(name, noteUse, true);
  options.debounceRendering = (render) => queueMicrotask(() => keepingFocus(() => keepingPosition(render)));
}

function noteUse({ target }: Event): void {
  const isReading = target instanceof Element && target.closest(".head, .history, form");
  if (isReading) lastUsed = target.closest("details, .row, form") ?? undefined;
}

function keepingPosition(render: () => void): void {
  const anchor = beingRead();
  const before = anchor?.getBoundingClientRect().top ?? 0;
  render();
  if (!lastUsed?.matches(`${OPEN_ITERATION}, ${OPEN_ROW}, form`)) lastUsed = undefined;
  const moved = anchor?.isConnected ? anchor.getBoundingClientRect().top - before : 0;
  if (moved !== 0) scrollWithPadding(scrollY - topPadding + moved);
  else if (topPadding > 0 && !document.querySelector(OPEN_ROW))
    scrollWithPadding(Math.max(0, Math.round(scrollY - topPadding)));
}

function scrollWithPadding(top: number): void {
  const whole = Math.max(0, Math.ceil(top));
  topPadding = whole - top;
  document.body.style.setProperty("--slack", `${topPadding}px`);
  scrollTo(scrollX, whole);
}

function beingRead(): Element | undefined {
  if (!document.querySelector(OPEN_ROW)) return undefined;
  const near = lastUsed ? [...lastUsed.querySelectorAll(OPEN_ITERATION), lastUsed] : [];
  const others = [...document.querySelectorAll(OPEN_ITERATION), ...document.querySelectorAll(OPEN_ROW)];
  return [...near, ...others].find(isInView);
}

function isInView(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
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
