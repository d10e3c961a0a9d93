export interface Parameter {
  type: "string" | "integer" | "boolean";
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
  couldNotRun?: boolean;
}

export interface ToolShape {
  name: string;
  description: string;
  parameters: Record<string, Parameter>;
  /** The required parameters. The value of the first is shown as the call's subject. */
  required: string[];
}

export const schemaOf = ({ name, description, parameters, required }: ToolShape) => ({
  name,
  description,
  parameters: { type: "object", properties: parameters, required },
});
