import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as ai7 from "ai";
import * as ai6 from "ai6";
import { LedgerClient } from "cognition-ledger";
import { LedgerMemory } from "cognition-ledger/ai";
import { type Step, scripted } from "../examples/scripted.js";

const client = new LedgerClient();
const ASKED = "I am allergic to sesame";
const SEARCH = { tool: "search_memory", input: { query: "food" } };
const user = (content: string) => ({ role: "user", content }) as const;
const assistant = (content: string) => ({ role: "assistant", content }) as const;

Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

for (const [version, ai] of [
  [7, ai7],
  [6, ai6 as unknown as typeof ai7],
] as const) {
  for (const mode of ["generate", "stream"]) {
    type Call = Parameters<typeof ai7.generateText>[0];
    const run = async (call: object) =>
      mode === "stream"
        ? await ai.streamText({ ...(call as Call), onError() {} } as never).text
        : (await ai.generateText(call as Call)).text;

    function agent(name: string, ...steps: Step[]) {
      const userId = `${name}-${mode}${version}`;
      const { middleware, tools } = new LedgerMemory(client, { userId, thread: "t", strict: true });
      const base = scripted(...steps);
      const model = ai.wrapLanguageModel({ model: base, middleware });
      const quiet = { experimental_telemetry: { isEnabled: false }, maxRetries: 0 };
      const said = async () =>
        (await client.messages("t", { userId })).map(({ content, abandoned }) =>
          abandoned ? `(${content})` : content,
        );
      return { base, said, call: { model, tools, stopWhen: ai.stepCountIs(9), ...quiet } };
    }

    describe(`ai ${version}, ${mode}`, () => {
      test("a failed run's question is stored, and once however often it is retried", async () => {
        const busy = { message: "busy", url: "", requestBodyValues: {}, isRetryable: true };
        const retryable = new ai.APICallError({ ...busy, responseHeaders: { "retry-after": "0" } });
        const { call, said } = agent("failed", new Error("down"), retryable, "Noted");
        await assert.rejects(run({ ...call, prompt: ASKED }));
        assert.deepEqual(await said(), [ASKED]);
        await run({ ...call, prompt: ASKED, maxRetries: 1 });
        assert.deepEqual(await said(), [ASKED, "Noted"]);
      });

      test("a stopped run's question is stored, and once when the history repeats it", async () => {
        const { call, said } = agent("stopped", "Here is a long reply", "Dal?");
        const stop = new AbortController();
        const result = ai.streamText({ ...call, prompt: ASKED, abortSignal: stop.signal });
        for await (const _text of result.textStream) stop.abort();
        assert.equal((await said())[0], ASKED);
        await run({ ...call, messages: [user(ASKED), assistant("Here"), user("Dinner?")] });
        const questions = (await said()).filter((text) => !text.startsWith("Here"));
        assert.deepEqual(questions, [ASKED, "Dinner?", "Dal?"]);
      });

      for (const from of [0, 1]) {
        test(`a reminder from step ${from} on is no turn`, async () => {
          const { call, said } = agent(`reminded${from}`, SEARCH, SEARCH, "Dal?");
          const prepareStep = ({ messages, stepNumber }: { messages: []; stepNumber: number }) =>
            stepNumber < from ? {} : { messages: [...messages, user("Stay on task")] };
          await run({ ...call, prompt: ASKED, prepareStep });
          assert.deepEqual(await said(), [ASKED, "Dal?"]);
        });
      }

      test("a mark says whose a message is", async () => {
        const { call, said } = agent("marked", SEARCH, "Dal?");
        const prepareStep = ({ messages, stepNumber }: { messages: []; stepNumber: number }) => {
          const providerOptions = { ledger: { fromUser: stepNumber > 0 } };
          return { messages: [...messages, { ...user(`Step ${stepNumber}`), providerOptions }] };
        };
        await run({ ...call, prompt: ASKED, prepareStep });
        assert.deepEqual(await said(), [ASKED, "Step 1", "Dal?"]);
      });

      for (const shares of [true, false]) {
        test(`a sub-agent with ${shares ? "the same" : "its own"} memory stores nothing`, async () => {
          const task = "List three recipes";
          const inner = [SEARCH, "Recipes"];
          const steps = [{ tool: "chef", input: { task } }, ...(shares ? inner : []), "Dal?"];
          const { call, said } = agent(`sub${shares}`, ...steps);
          const helper = shares ? call : agent(`sub${shares}`, ...inner).call;
          const execute = () => run({ ...helper, prompt: `You are a chef. ${task}` });
          const chef = { inputSchema: ai.jsonSchema({ type: "object" }), execute };
          assert.equal(await run({ ...call, tools: { chef }, prompt: ASKED }), "Dal?");
          assert.deepEqual(await said(), [ASKED, "Dal?"]);
        });
      }

      test("after a run that ended with a tool's call, the user is heard again", async () => {
        const ask = { tool: "ask", input: {} };
        const { call, said } = agent("ended", ask, ask, "Dal?");
        const tools = {
          ask: { inputSchema: ai.jsonSchema({ type: "object" }), execute: () => "" },
        };
        const once = { ...call, tools, stopWhen: ai.stepCountIs(1) };
        await run({ ...once, prompt: "Hi" });
        const { response } = await ai.generateText({ ...once, prompt: ASKED });
        await run({ ...once, messages: [user(ASKED), ...response.messages, user("Dinner?")] });
        assert.deepEqual(await said(), ["Hi", ASKED, "Dinner?", "Dal?"]);
      });

      test("regenerating doubles no turn, and an edit abandons its branch", async () => {
        const replies = ["Hi", "Where to?", "Graz", "Vienna", "Sydney"];
        const { base, call, said } = agent("edited", ...replies);
        const history = [user("I need a flight soon"), assistant("Where to?")];
        const [first, second] = [history.slice(0, 1), [...history, user("Fly me to Austria")]];
        for (const messages of [first, first, second, second]) await run({ ...call, messages });
        const start = ["I need a flight soon", "(Hi)", "Where to?"];
        assert.deepEqual(await said(), [...start, "Fly me to Austria", "(Graz)", "Vienna"]);
        await run({ ...call, messages: [...history, user("Fly me to Australia")] });
        const left = ["(Fly me to Austria)", "(Graz)", "(Vienna)"];
        assert.deepEqual(await said(), [...start, ...left, "Fly me to Australia", "Sydney"]);
        const told = [...base.doGenerateCalls, ...base.doStreamCalls].at(-1)?.prompt.at(-1);
        assert.match(JSON.stringify(told), /Austria/);
        for (const line of JSON.stringify(told).split("\\n")) {
          if (/Austria|Vienna/.test(line)) assert.match(line, /outdated/);
        }
      });
    });
  }
}
