import { usageError } from "../../system/failure.js";

export function checkModelName(name: string): string {
  if (!/^https?:\/\//i.test(name)) return name;
  throw usageError(
    "that is an endpoint, not a model. A session has one, set at its start: loopchat --base-url URL, or OPENAI_BASE_URL",
  );
}
