import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Returns a ref for an element that does not shrink while it `isHeld`, so that what is below it does not jump. */
export function useSteadyHeight<Kind extends HTMLElement>(isHeld: boolean): RefObject<Kind | null> {
  const ref = useRef<Kind>(null);
  useLayoutEffect(() => {
    const element = ref.current as Kind;
    element.style.minHeight = isHeld ? `${element.getBoundingClientRect().height}px` : "";
  });
  return ref;
}
