import { options } from "preact";

// A browser's own scroll anchoring does not know what is being read, and is off at the top of a page.

const OPEN_ITERATION = "details[open]";
const OPEN_ROW = ".row:has(.history)";

/** What the reader last used: a row or an iteration while that is open, or a form. */
let lastUsed: Element | undefined;
/** Blank space above the rows, for what scrolling cannot make up: part of a pixel, or more than has been scrolled. */
let topPadding = 0;

/** No rendering moves what the reader has opened, or takes the keyboard's place away. */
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

/** A button that goes leaves the focus in its row. */
function keepingFocus(render: () => void): void {
  const focused = document.activeElement;
  const toggle = focused?.closest(".row")?.querySelector("button");
  render();
  if (!toggle || document.activeElement !== document.body) return;
  const nextFocus = focused instanceof HTMLElement && focused.isConnected ? focused : toggle;
  nextFocus.focus({ preventScroll: true });
}
