/** Messages as OpenAI, Anthropic, LangChain and the AI SDK shape them, turned into the route's own. */

import { ValidationError } from "./errors.js";
import { TEXT_PARTS } from "./generated/constants.js";
import { type Fields, isObject } from "./shapes.js";

/** A user's text, one message, or messages from the oldest on. */
export type Messages = string | object | ReadonlyArray<string | object>;

const KEPT = ["id", "name", "occurredAt", "userId"];
const OF_A_REPLY = ["evidence", "seenPosition", "model"];
// OpenAI's Agents SDKs, in Python and here, give these ids to every reply that a provider gave none.
const PLACEHOLDER_IDS: unknown[] = ["__fake_id__", "FAKE_ID"];
const LANGCHAIN_SUMMARY = "Here is a summary of the conversation to date:\n";
const ROLES = new Map([
  ["human", "user"],
  ["ai", "assistant"],
]);

export function messagesOf(given: Messages): Fields[] {
  const many: unknown[] = Array.isArray(given) ? given : [given];
  return many.map((one, index) => messageOf(unwrapped(one), `messages[${index}]`));
}

/** Images, tool calls, their results and a model's thinking are not text. */
export function textOf(parts: readonly unknown[]): string {
  const texts = parts.map((part) => {
    const { type = "text", text } = Object(part);
    return typeof part === "string" ? part : TEXT_PARTS.includes(type) && text;
  });
  return texts.filter((text) => text && typeof text === "string").join("\n");
}

/** LangChain also writes a message as a pair, and stores one as its type and data. */
function unwrapped(given: unknown): Fields {
  if (typeof given === "string") return { role: "user", content: given };
  if (Array.isArray(given)) return { role: given[0], content: given[1] };
  const fields: Fields = Object(given);
  return !fields.role && isObject(fields.data) ? { ...fields.data, type: fields.type } : fields;
}

/** What is not stored is sent as its role alone, to be counted. */
function messageOf(given: Fields, field: string): Fields {
  const named = given.role ?? given.type;
  const isPart = !given.role && ["message", "constructor", ...TEXT_PARTS].includes(String(named));
  if (typeof named !== "string" || isPart) {
    throw new ValidationError("is not a message: it has no role", { field });
  }
  // LangChain's other types, and the calls, results and reasoning among OpenAI's items.
  const role = ROLES.get(named) ?? given.role ?? "tool";
  if (role !== "user" && role !== "assistant") return { role };
  const said = given.parts ?? given.content;
  const content = isObject(said) && (said.type || said.text) ? [said] : said;
  if (role === "user" && content === undefined) {
    throw new ValidationError("has no `content`", { field });
  }
  const message: Fields = { role, content: Array.isArray(content) ? textOf(content) : content };
  if (isFromLangChainItself(given.additional_kwargs, message.content)) return { role: "system" };
  for (const name of role === "assistant" ? [...KEPT, ...OF_A_REPLY] : KEPT) {
    // The wire's spelling counts too: an owner that was dropped would put the turn with another.
    const value = given[name] ?? given[name.replace(/[A-Z]/, (one) => `_${one.toLowerCase()}`)];
    if (value || value === 0)
      message[name] = typeof value === "number" && name === "id" ? String(value) : value;
  }
  if (PLACEHOLDER_IDS.includes(message.id)) delete message.id;
  return message;
}

/** It marks its summaries and notices. A summary loses the mark when it is converted. */
function isFromLangChainItself(extras: unknown, content: unknown): boolean {
  if (isObject(extras) && extras.lc_source) return true;
  return typeof content === "string" && content.startsWith(LANGCHAIN_SUMMARY);
}
