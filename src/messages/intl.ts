import { formatUsd } from "../system/text/numbers.js";

/** A language's numbers. English has its own, because the first use of Intl would slow every start. */
export function numbersIn(locale: string) {
  const counts = new Intl.NumberFormat(locale);
  const rules = new Intl.PluralRules(locale);
  const n = (count: number) => counts.format(Math.round(count));
  return {
    n,
    /** The count, and the form of the noun that goes with it. */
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
