/** The AI SDK middleware: it puts the context into each step's prompt, and stores the turns. */

import type { LanguageModelMiddleware } from "ai";
import {
  type Exchange,
  exchangeOf,
  type Params,
  recordsHeldBy,
  textsOf,
  withContext,
} from "./ai-prompts.js";
import { ownHeadersOf, type Run, Runs, type ToolCall, type Turn } from "./ai-runs.js";
import { openingOf } from "./forks.js";
import { MOST_EVIDENCE } from "./generated/constants.js";
import { textOf } from "./messages.js";
import type { Provenance } from "./outbox-folder.js";
import { randomId } from "./requests.js";
import type { UserMemory } from "./user-memory.js";

export function middlewareOf(
  memory: UserMemory,
  userId: string | undefined,
  thread: string | undefined,
): LanguageModelMiddleware {
  const runs = new Runs(userId);
  const runOf = new WeakMap<Params, Run>();
  // The SDK retries a failed call with the same array as its prompt.
  const runOfPrompt = new WeakMap<Params["prompt"], Run>();

  // Stopping a run must not stop what was said from being stored, so this takes no signal.
  const store = (turns: (Turn & Provenance)[]) => memory.add(turns, undefined);

  /** Once for a run, so that its prompt's start stays the same, and after each `forget`. */
  async function readParts(run: Run, params: Params): Promise<void> {
    run.forgets = memory.forgets;
    run.parts = await memory.context(run.query, textsOf(params), params.abortSignal);
  }

  /** The user's words are stored before the model is called, since that may fail or be stopped. */
  async function begin(params: Params, exchange: Exchange): Promise<Run> {
    const { history, asked, isAnswering } = exchange;
    const isSubAgent = runs.isSubAgent(params, exchange);
    const run: Run = {
      parts: { standing: "", relevant: "", ids: [] },
      forgets: 0,
      query: asked.join("\n"),
      asked: [],
      fork: [],
      isSubAgent,
      headers: ownHeadersOf(params),
    };
    const readContext = () => readParts(run, params);
    if (isSubAgent || isAnswering || !asked.length) {
      await readContext();
      return run;
    }
    const { known, fresh } = openingOf(history, asked, await memory.recentTurns());
    run.asked = fresh.map((content) => turnOf("user", content));
    // Without a thread, the turns that follow may belong to another chat.
    const fork = (thread === undefined ? [] : known).map((turn) =>
      turnOf(String(turn.role), turn.content, String(turn.messageId)),
    );
    if (!fresh.length) {
      run.fork = fork;
      await readContext();
    } else if (fork.length) {
      // First, so that the context marks the branch that an edit has left.
      await store([...fork, ...run.asked]);
      await readContext();
    } else {
      await readContext().finally(() => store(run.asked));
    }
    return run;
  }

  /** What `prepareStep` adds is no turn. One that it adds again was a reminder in the first step. */
  async function resume(run: Run, { asked, vouched, isAnswering }: Exchange): Promise<void> {
    if (run.isSubAgent || isAnswering) return;
    const reminders = run.asked.slice(1).filter(({ content }) => asked.includes(content));
    run.asked = run.asked.filter((turn) => !reminders.includes(turn));
    if (reminders.length) await memory.retract(reminders.map(({ id }) => id));
    await store(vouched.map((content) => turnOf("user", content)));
  }

  async function runFor(params: Params): Promise<Run> {
    const retried = runOfPrompt.get(params.prompt);
    if (retried) return retried;
    const exchange = exchangeOf(params);
    let run = runs.continuedBy(params);
    if (run) await resume(run, exchange);
    else run = await begin(params, exchange);
    if (run.forgets !== memory.forgets) await readParts(run, params);
    runOfPrompt.set(params.prompt, run);
    return run;
  }

  function noteCalls(params: Params, calls: ToolCall[]): void {
    const run = runOf.get(params);
    if (run) runs.waitFor(run, calls);
  }

  async function endStep(params: Params, reply: string, model: string): Promise<void> {
    const run = runOf.get(params);
    if (!run || run.isSubAgent || !reply || params.responseFormat?.type === "json") return;
    const { ids, position } = run.parts;
    const provenance = {
      evidence: [...new Set([...ids, ...recordsHeldBy(params)])].slice(0, MOST_EVIDENCE),
      seenPosition: Math.max(position ?? 0, memory.toolsPosition ?? 0) || undefined,
      model: model || undefined,
    };
    await store([...run.fork.splice(0), { ...turnOf("assistant", reply), ...provenance }]);
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const run = await runFor(params);
      const given = { ...params, prompt: withContext(params, run.parts) };
      runOf.set(given, run);
      return given;
    },

    async wrapGenerate({ doGenerate, params, model }) {
      const result = await doGenerate();
      if (result.finishReason.unified !== "error") {
        noteCalls(
          params,
          result.content.filter((part) => part.type === "tool-call"),
        );
        await endStep(params, textOf(result.content), result.response?.modelId ?? model.modelId);
      }
      return result;
    },

    async wrapStream({ doStream, params, model }) {
      const result = await doStream();
      type Part = typeof result.stream extends ReadableStream<infer One> ? One : never;
      const texts = new Map<string, string>();
      const calls: ToolCall[] = [];
      let hasFailed = false;
      let { modelId } = model;
      const listener = new TransformStream<Part, Part>({
        async transform(part, controller) {
          if (part.type === "text-delta")
            texts.set(part.id, (texts.get(part.id) ?? "") + part.delta);
          if (part.type === "response-metadata") modelId = part.modelId ?? modelId;
          if (part.type === "error") hasFailed = true;
          // A tool may start before the stream has ended.
          if (part.type === "tool-call") calls.push(part);
          if (part.type === "tool-call" || part.type === "finish") noteCalls(params, calls);
          if (part.type === "finish" && !hasFailed && part.finishReason.unified !== "error") {
            await endStep(params, textOf([...texts.values()]), modelId);
          }
          controller.enqueue(part);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(listener) };
    },
  };
}

function turnOf(role: string, content: string, id = randomId()): Turn {
  return { role, content, id };
}
