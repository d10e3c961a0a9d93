import type { Json } from "../../system/json.js";
import type { Context } from "../context.js";

export interface Parameter {
  type: "string" | "integer";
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

export interface Tool<Args = Json> {
  name: string;
  description: string;
  parameters: Record<string, Parameter>;
  /** The first one stands for the call on screen. */
  required: string[];
  /** `args` have been checked against `parameters`. An error that it throws goes back to the model. */
  run(ctx: Context, args: Args): Promise<ToolResult>;
}

export const defineTool = <Args>(tool: Tool<Args>): Tool => tool as unknown as Tool;

export const toolDefinition = ({ name, description, parameters, required }: Tool) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties: parameters, required } },
});
