import { options } from "preact";

// A browser's own scroll anchoring does not know what is being read, and is off at the top of a page.

const OPEN_ITERATION = "details[open]";
const OPEN_ROW = ".row:has(.history)";

/** What the reader last used: a row or an iteration while that is open, or a form. */
let touched: Element | undefined;
/** Blank space above the rows, for what scrolling cannot make up: part of a pixel, or more than has been scrolled. */
let slack = 0;

/** No rendering moves what the reader has opened, or takes the keyboard's place away. */
export function keepScrollAnchored(): void {
  for (const name of ["click", "input"]) addEventListener(name, noteUse, true);
  options.debounceRendering = (render) => queueMicrotask(() => keepingFocus(() => keepingPlace(render)));
}

function noteUse({ target }: Event): void {
  const isReading = target instanceof Element && target.closest(".head, .history, form");
  if (isReading) touched = target.closest("details, .row, form") ?? undefined;
}

function keepingPlace(render: () => void): void {
  const held = beingRead();
  const before = held?.getBoundingClientRect().top ?? 0;
  render();
  if (!touched?.matches(`${OPEN_ITERATION}, ${OPEN_ROW}, form`)) touched = undefined;
  const moved = held?.isConnected ? held.getBoundingClientRect().top - before : 0;
  if (moved !== 0) scrollWithSlack(scrollY - slack + moved);
  else if (slack > 0 && !document.querySelector(OPEN_ROW)) scrollWithSlack(Math.max(0, Math.round(scrollY - slack)));
}

function scrollWithSlack(top: number): void {
  const whole = Math.max(0, Math.ceil(top));
  slack = whole - top;
  document.body.style.setProperty("--slack", `${slack}px`);
  scrollTo(scrollX, whole);
}

function beingRead(): Element | undefined {
  if (!document.querySelector(OPEN_ROW)) return undefined;
  const near = touched ? [...touched.querySelectorAll(OPEN_ITERATION), touched] : [];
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
