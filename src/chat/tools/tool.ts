export interface Parameter {
  type: "string" | "integer" | "boolean";
  enum?: string[];
  description?: string;
  minimum?: number;
  maximum?: number;
}

export interface ToolResult {
  /** For the model. */
  content: string;
  /** A few words for the user. */
  summary: string;
  couldNotRun?: boolean;
}

export interface ToolShape {
  name: string;
  description: string;
  parameters: Record<string, Parameter>;
  /** The first one stands for the call on screen. */
  required: string[];
}

export const schemaOf = ({ name, description, parameters, required }: ToolShape) => ({
  name,
  description,
  parameters: { type: "object", properties: parameters, required },
});
