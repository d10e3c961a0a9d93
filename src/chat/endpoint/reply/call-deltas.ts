import { asObject, asText, isObject, type Json, parseJson } from "../../../system/json.js";
import type { ToolCall } from "../../message.js";

interface PartialCall extends ToolCall {
  index: unknown;
  extra?: unknown;
  /** The arguments can be complete only if they end in a brace, so this flag avoids parsing them at every fragment. */
  endsInBrace?: boolean;
}

/** Joins tool-call deltas, which may lack an index, all share index 0, or have no id. */
export class CallCollector {
  private readonly calls: PartialCall[] = [];

  /** Returns how many characters the delta added. */
  add(delta: Json): number {
    const { name: rawName, arguments: rawArguments } = asObject(delta.function);
    const id = asText(delta.id);
    const name = asText(rawName);
    const index = delta.index ?? undefined;
    const fragment = isObject(rawArguments) ? JSON.stringify(rawArguments) : asText(rawArguments);
    const atIndex = (call: PartialCall) => index === undefined || call.index === index;
    let call = this.calls.findLast((known) => id && known.id === id && atIndex(known)) ?? this.calls.findLast(atIndex);

    const namesAnother = call?.name && name && (name !== call.name || (id && call.id && id !== call.id));
    const followsWholeArguments = call?.endsInBrace && fragment.startsWith("{") && isObject(parseJson(call.arguments));
    const replacesEmptyArguments = followsWholeArguments && !name && call?.arguments === "{}";
    if (call && replacesEmptyArguments) call.arguments = "";
    else if (!call || namesAnother || followsWholeArguments) {
      call = { index, id, name: name || (call?.name ?? ""), arguments: "" };
      this.calls.push(call);
    }
    call.id ||= id;
    call.name ||= name;
    call.arguments += fragment;
    if (fragment.trim()) call.endsInBrace = fragment.trimEnd().endsWith("}");
    call.extra ??= delta.extra_content;
    return name.length + fragment.length;
  }

  /** Returns the calls, each with a unique id, and their `extra_content` by id. */
  finish(): { calls: ToolCall[]; extras: Json } {
    const ids = new Set<string>();
    const extras: Json = {};
    const real = this.calls.filter((call) => call.name || call.arguments);
    const calls = real.map(({ id: given, name, arguments: text, extra }) => {
      // A made-up id has nine letters and digits, the only form that Mistral accepts.
      const id = given && !ids.has(given) ? given : Math.random().toString(36).slice(2, 11).padEnd(9, "0");
      ids.add(id);
      if (extra) extras[id] = extra;
      return { id, name, arguments: text };
    });
    return { calls, extras };
  }
}
