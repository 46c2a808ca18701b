/**
 * Follows the AI SDK's runs from step to step.
 *
 * A middleware sees only calls to the model. A run's next step, a sub-agent and a new run are told
 * apart by the tool calls that still wait for their results.
 */

import { type Exchange, latestToolCallIds, type Params } from "./ai-prompts.js";
import type { PromptParts } from "./prompt-parts.js";

export interface Turn {
  role: string;
  content: string;
  id: string;
}

export interface ToolCall {
  toolCallId: string;
  toolName: string;
  input: string;
}

export interface Run {
  parts: PromptParts;
  /** The memory's count of them when `parts` were read. */
  forgets: number;
  query: string;
  /** The user's messages that it stored. */
  asked: Turn[];
  /** Stored turns to name before its first reply, so that an earlier reply is abandoned. */
  fork: Turn[];
  isSubAgent: boolean;
  /** `generateText` gives each step of a run the same object. */
  headers: Params["headers"];
}

interface Waiting {
  runs: Runs;
  userId: string | undefined;
  run: Run;
  calls: ToolCall[];
  since: number;
}

// A run may end with a tool's call, and nothing tells a middleware so.
const MOST_WAIT_MS = 600_000;
const TASK_WORDS = 3;
const OWN_TOOLS = ["search_memory", "remember", "forget"];

// Of all memories, since a tool may make another for its sub-agent.
let waiting: Waiting[] = [];

/** One memory's runs. */
export class Runs {
  readonly #userId: string | undefined;

  constructor(userId: string | undefined) {
    this.#userId = userId;
  }

  /** The run whose tool results this prompt brings. */
  continuedBy(params: Params): Run | undefined {
    const ids = latestToolCallIds(params);
    return this.#waiting().findLast(
      ({ runs, run, calls }) =>
        runs === this &&
        calls.some(({ toolCallId }) => ids.includes(toolCallId)) &&
        run.headers === ownHeadersOf(params),
    )?.run;
  }

  /** A sub-agent runs while a tool waits, and lacks that tool. It shares the memory or the task. */
  isSubAgent(params: Params, { asked }: Exchange): boolean {
    const offered = (params.tools ?? []).map(({ name }) => name);
    const answered = latestToolCallIds(params);
    return this.#waiting().some(({ runs, calls }) =>
      calls.some(
        ({ toolCallId, toolName, input }) =>
          !offered.includes(toolName) &&
          !OWN_TOOLS.includes(toolName) &&
          !answered.includes(toolCallId) &&
          (runs === this || asked.some((text) => isTaskOf(input, text))),
      ),
    );
  }

  /** With no calls, the run is over. */
  waitFor(run: Run, calls: ToolCall[]): void {
    const oldest = performance.now() - MOST_WAIT_MS;
    waiting = waiting.filter((each) => each.run !== run && each.since > oldest);
    if (calls.length) {
      waiting.push({ runs: this, userId: this.#userId, run, calls, since: performance.now() });
    }
  }

  #waiting(): Waiting[] {
    const oldest = performance.now() - MOST_WAIT_MS;
    return waiting.filter(({ userId, since }) => userId === this.#userId && since > oldest);
  }
}

/** Only `generateText` adds this header, in an object that it makes for each run. */
export function ownHeadersOf({ headers }: Params): Params["headers"] {
  return /\bai\/\d/.test(headers?.["user-agent"] ?? "") ? headers : undefined;
}

function isTaskOf(input: string, prompt: string): boolean {
  let isFound = false;
  try {
    JSON.parse(input, (_name, value: unknown) => {
      if (typeof value === "string" && value.split(/\s+/).length >= TASK_WORDS) {
        isFound ||= prompt.includes(value);
      }
    });
  } catch {
    // A model's broken arguments run no tool.
  }
  return isFound;
}
