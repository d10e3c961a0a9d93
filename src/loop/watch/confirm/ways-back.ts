const MAX_KEPT = 5;

/**
 * Returns the outputs that a watch has left and may come back to, after it has gone `from` one `to` another. Once it is
 * back at one, those that came after it are forgotten, so that the next outage is not taken for a way back.
 */
export function waysBackAfter(waysBack: string[], from: string, to: string): string[] {
  if (waysBack.includes(to)) return waysBack.slice(0, waysBack.indexOf(to));
  return from === to ? waysBack : [...waysBack, from].slice(-MAX_KEPT);
}
