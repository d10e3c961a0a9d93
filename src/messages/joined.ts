/** Joins the parts that are not empty or false. */
export const joined = (parts: unknown[], separator: string) => parts.filter(Boolean).join(separator);
