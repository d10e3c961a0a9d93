export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

/**
 * Formats dollars with cents, or with two significant digits below ten cents, so that a small cost never reads as zero.
 */
export function formatUsd(usd: number): string {
  const digits = usd > 0 ? Math.min(12, Math.max(2, 1 - Math.floor(Math.log10(usd)))) : 2;
  return `$${usd.toFixed(digits).replace(/(\.\d\d+?)0+$/, "$1")}`;
}
