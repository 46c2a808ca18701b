/**
 * Finds where an application's history stands in its stored thread.
 *
 * An adapter stores only what is newly said. After a retry, an edit or a regenerated reply, it also
 * sends a turn that the thread has, by its id. The ledger then abandons what came after that turn.
 */

import type { Memory } from "./generated/replies.js";

/** So many of a thread's last turns are compared with the history. */
export const RECENT_TURNS = 100;

const RETRY_WITHIN_MS = 600_000;
const SHORT_WORDS = 3;

export interface Said {
  role: string;
  content: string;
}

/** How a run begins: with stored turns to name again, and then the user's new messages. */
export interface Opening {
  known: Memory[];
  fresh: string[];
}

/** `history` is what came before the user's messages, `asked`. In doubt, they are new. */
export function openingOf(history: Said[], asked: string[], thread: Memory[]): Opening {
  const turns = thread.filter((turn) => turn.messageId && turn.speaker === turn.role);
  const unplaced = split(asked, perhapsRetried(asked, turns));
  const exchange = lastExchange(history, turns);
  if (!exchange) return unplaced;
  const [start, end] = exchange;
  const later = turns.slice(end).filter((turn) => !turn.abandoned);
  if (isInHistory(later, history, end > start + 1)) return unplaced;
  const opening = split(asked, later);
  if (opening.known.length) return opening;
  // A question whose run failed is often missing from the history, though the user stands by it.
  if (turns[start]?.abandoned || later.some(({ role }) => role === "assistant")) {
    return { known: turns.slice(start, end), fresh: asked };
  }
  return unplaced;
}

/** The span of the history's last question and its reply. A stopped reply was never stored. */
function lastExchange(history: Said[], turns: Memory[]): [number, number] | undefined {
  const question = history.findLast(({ role }) => role === "user")?.content;
  for (let start = turns.length - 1; start >= 0; start--) {
    if (turns[start]?.role !== "user" || turns[start]?.content !== question) continue;
    let end = start + 1;
    while (turns[end]?.role === "assistant") end++;
    if (end === start + 1) return [start, end];
    for (; end > start + 1; end--) {
      if (turns[end - 1]?.content === history.at(-1)?.content) return [start, end];
    }
  }
  return undefined;
}

/** If so, it has not left them. Replies recur, so they count only after a lone question. */
function isInHistory(later: Memory[], history: Said[], isAnswered: boolean): boolean {
  return later
    .filter(({ role }) => role === "user" || !isAnswered)
    .some((turn) =>
      history.some((said) => said.role === turn.role && said.content === turn.content),
    );
}

/** Without a history to go by: a question just now left unanswered, or the thread's only one. */
function perhapsRetried(asked: string[], turns: Memory[]): Memory[] {
  const questions = turns.filter(({ role }) => role === "user");
  const last = asked.length ? questions.slice(-asked.length) : [];
  for (const [start, turn] of last.entries()) {
    const ageMs = Math.abs(Date.now() - Date.parse(turn.recordedAt));
    if (turn.content !== asked[0] || ageMs >= RETRY_WITHIN_MS) continue;
    const isUnanswered = turns.slice(start - last.length).every(({ role }) => role === "user");
    const isOnly = questions.length === last.length - start;
    const isShort = turn.content.trim().split(/\s+/).length <= SHORT_WORDS;
    if (isUnanswered || (isOnly && !isShort)) return last.slice(start);
  }
  return [];
}

function split(asked: string[], turns: Memory[]): Opening {
  const differs = asked.findIndex(
    (text, place) => turns[place]?.role !== "user" || turns[place]?.content !== text,
  );
  const count = differs < 0 ? asked.length : differs;
  return { known: turns.slice(0, count), fresh: asked.slice(count) };
}
