import { formatUsd } from "../system/text/numbers.js";

/**
 * Returns a language's number formats. English does not use this, because the first use of Intl would slow every start.
 */
export function numbersIn(locale: string) {
  const counts = new Intl.NumberFormat(locale);
  const rules = new Intl.PluralRules(locale);
  const n = (count: number) => counts.format(Math.round(count));
  return {
    n,
    /** Formats a count with the matching plural form of its noun. */
    plural: (count: number, forms: Partial<Record<Intl.LDMLPluralRule, string>> & { other: string }) =>
      `${n(count)} ${forms[rules.select(Math.round(count))] ?? forms.other}`,
    usd: (amount: number) =>
      Number(formatUsd(amount).slice(1)).toLocaleString(locale, {
        style: "currency",
        currency: "USD",
        maximumFractionDigits: 12,
      }),
    tenths: (value: number) => value.toLocaleString(locale, { minimumFractionDigits: 1, maximumFractionDigits: 1 }),
  };
}
