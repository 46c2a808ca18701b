/** Reads the prompt that the AI SDK gives a middleware, and adds the context to it. */

import type { LanguageModelMiddleware } from "ai";
import type { Said } from "./forks.js";
import { textOf } from "./messages.js";
import type { PromptParts } from "./prompt-parts.js";
import { recordsIn } from "./tool-results.js";

export type Params = Parameters<
  NonNullable<LanguageModelMiddleware["transformParams"]>
>[0]["params"];
type Message = Params["prompt"][number];

export interface Exchange {
  /** What was said before `asked`. */
  history: Said[];
  /** The last messages in the user's role that follow one another. */
  asked: string[];
  /** Those of them that the application marked as the user's own. */
  vouched: string[];
  /** The model has used a tool since. */
  isAnswering: boolean;
}

export function exchangeOf({ prompt }: Params): Exchange {
  const messages = prompt.filter((message) => markOf(message) !== false);
  const end = messages.findLastIndex(({ role }) => role === "user") + 1;
  const start = messages.slice(0, end).findLastIndex(({ role }) => role !== "user") + 1;
  const last = messages.slice(start, end);
  const texts = (some: Message[]) => saidIn(some).map(({ content }) => content);
  return {
    history: saidIn(messages.slice(0, start)),
    asked: texts(last),
    vouched: texts(last.filter(markOf)),
    // A provider's own tool leaves no message of the role `tool`. Plain text may be a prefill.
    isAnswering: partsOf(messages.slice(end)).some(({ type }) => type.startsWith("tool-")),
  };
}

/** Of the model's last message alone, since some models repeat their ids. */
export function latestToolCallIds({ prompt }: Params): string[] {
  const start = prompt.findLastIndex(({ role }) => role === "assistant");
  const parts = start < 0 ? [] : partsOf(prompt.slice(start));
  return parts.flatMap((part) => ("toolCallId" in part ? [String(part.toolCallId)] : []));
}

/** The records in the memory tools' results, the latest first. */
export function recordsHeldBy({ prompt }: Params): string[] {
  const parts = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
  return parts
    .reverse()
    .flatMap((part) =>
      part.type === "tool-result" && part.output.type === "text"
        ? recordsIn(part.toolName, part.output.value)
        : [],
    );
}

/** The text of each turn, oldest first. */
export function textsOf({ prompt }: Params): string[] {
  return saidIn(prompt).map(({ content }) => content);
}

/**
 * Some providers take system messages only at the start, so `relevant` is in the user's role. It
 * follows the user's last message, and so a cache's breakpoint on that, in every step of a run.
 */
export function withContext({ prompt }: Params, { standing, relevant }: PromptParts): Message[] {
  const messages = [...prompt];
  if (relevant) {
    const end = prompt.findLastIndex(({ role }) => role === "user") + 1 || prompt.length;
    messages.splice(end, 0, {
      role: "user",
      content: [{ type: "text", text: relevant }],
      providerOptions: { ledger: { fromUser: false } },
    });
  }
  if (standing) {
    const start = messages.findIndex(({ role }) => role !== "system");
    messages.splice(start < 0 ? messages.length : start, 0, { role: "system", content: standing });
  }
  return messages;
}

function markOf({ providerOptions }: Message): unknown {
  return providerOptions?.ledger?.fromUser;
}

function partsOf(messages: Message[]): { type: string }[] {
  return messages.flatMap(({ content }): { type: string }[] =>
    Array.isArray(content) ? content : [],
  );
}

function saidIn(messages: Message[]): Said[] {
  return messages
    .filter(({ role }) => role === "user" || role === "assistant")
    .map(({ role, content }) => ({ role, content: textOf([content].flat()) }))
    .filter(({ content }) => content);
}
