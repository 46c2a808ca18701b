/** What the memory tools tell a model, and which records such a result holds. */

import type { Hit } from "./generated/replies.js";

const RECORD_ID = /^(mem|bel|rel)_\w+$/;

export function found(hits: readonly Hit[]): string {
  return JSON.stringify(hits.map(shown));
}

export function remembered(noteId: string): string {
  return `Remembered as ${noteId}.`;
}

/** The model must not tell the user that all of it is gone if some of it stays. */
export function forgotten(kept: readonly string[]): string {
  if (!kept.length) return "Forgotten.";
  return `Forgotten, except for what only a person can remove: ${kept.join(", ")}.`;
}

/** Their ids. A refusal holds none, and nothing is known of another tool's result. */
export function recordsIn(tool: string, result: string): string[] {
  if (tool === "remember") return /^Remembered as (\w+)\.$/.exec(result)?.slice(1) ?? [];
  if (tool !== "search_memory") return [];
  try {
    const hits: { id: string }[] = JSON.parse(result);
    return hits.map(({ id }) => id).filter((id) => RECORD_ID.test(id));
  } catch {
    return [];
  }
}

function shown({ id, content, memory, belief, date, outdated, outdatedParts }: Hit): object {
  const fields = {
    id,
    text: content,
    speaker: memory?.speaker,
    date,
    ...(outdatedParts.length > 0 ? { outdated_parts: outdatedParts } : { outdated }),
    doubted: belief?.doubted,
    contested: belief?.contested,
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}
