/** Memory for the Vercel AI SDK. It needs the package `ai`. */

import { jsonSchema, type LanguageModelMiddleware, type Tool } from "ai";
import { middlewareOf } from "./ai-middleware.js";
import type { LedgerClient } from "./client.js";
import { type MemoryOptions, UserMemory } from "./user-memory.js";

export type { MemoryOptions };

/** For one user. Give `middleware` to `wrapLanguageModel`, and `tools` to the call. */
export class LedgerMemory {
  /** Puts the user's context into the prompt, and stores what the user and the model said. */
  readonly middleware: LanguageModelMiddleware;
  readonly tools: {
    search_memory: Tool<{ query: string }, string>;
    remember: Tool<{ text: string }, string>;
    forget: Tool<{ memory_id: string }, string>;
  };

  constructor(client: LedgerClient, options: MemoryOptions = {}) {
    const memory = new UserMemory(client, options);
    this.middleware = middlewareOf(memory, options.userId ?? client.userScope, options.thread);
    this.tools = {
      search_memory: toolOf(
        "Search what is known of the user, and what was said in earlier conversations.",
        ["query", "A question, or a few words."],
        (query, signal) => memory.search(query, signal),
      ),
      remember: toolOf(
        "Keep a note about the user for later conversations. Do not repeat what is known.",
        ["text", "One statement that makes sense on its own."],
        (text, signal) => memory.remember(text, signal),
      ),
      forget: toolOf(
        "Forget something, when the user asks for that.",
        ["memory_id", "An id that search_memory gave."],
        (id, signal) => memory.forget(id, signal),
      ),
    };
  }
}

function toolOf<Name extends string>(
  description: string,
  [name, meaning]: [Name, string],
  run: (text: string, signal: AbortSignal | undefined) => Promise<string>,
) {
  type Input = Record<Name, string>;
  return {
    description,
    inputSchema: jsonSchema<Input>({
      type: "object",
      properties: { [name]: { type: "string", description: meaning } },
      required: [name],
      additionalProperties: false,
    }),
    execute: (input: Input, { abortSignal }: { abortSignal?: AbortSignal | undefined }) =>
      run(input?.[name], abortSignal),
  };
}
