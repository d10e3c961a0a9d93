type ParameterType = "string" | "integer" | "boolean" | "array";

export interface Parameter {
  type: ParameterType;
  /** The type of an array's items. */
  items?: { type: "string" };
  enum?: string[];
  description?: string;
  minimum?: number;
  maximum?: number;
}

export interface ToolResult {
  /** The result that the model gets. */
  content: string;
  /** A few words on the result, for the user. */
  summary: string;
  exitCode?: number;
  /** Why a command could not run at all, which makes the call a failure. */
  error?: string;
}

export interface ToolShape {
  name: string;
  description: string;
  parameters: Record<string, Parameter>;
  /** The required parameters. The value of the first is shown as the call's subject. */
  required: string[];
  /** The model says yes to a question by calling this tool, and no by not calling it. */
  givesVerdict?: boolean;
}

/** Returns a tool's JSON schema. Nulls are allowed only on request, because Gemini refuses a list of types. */
export function schemaOf({ name, description, parameters, required }: ToolShape, allowsNulls = false) {
  const entries = Object.entries(parameters).map(([key, parameter]) => {
    const isNullable = allowsNulls && !required.includes(key);
    return [key, isNullable ? nullable(parameter) : parameter];
  });
  return { name, description, parameters: { type: "object", properties: Object.fromEntries(entries), required } };
}

/** The minimum goes too, as a model that fills an unused field with null may also fill it with 0. */
const nullable = (parameter: Parameter) => ({
  ...parameter,
  type: [parameter.type, "null"],
  enum: parameter.enum && [...parameter.enum, null],
  minimum: undefined,
});
