import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as ai7 from "ai";
import * as ai6 from "ai6";
import { LedgerClient, type LedgerError, NetworkError } from "cognition-ledger";
import { LedgerMemory, type MemoryOptions } from "cognition-ledger/ai";
import { type Step, scripted } from "../examples/scripted.js";
import { never, only, watched } from "./support.js";

const client = new LedgerClient();
const turnsOf = async (userId: string) =>
  (await client.messages("t", { userId })).map(({ role, content }) => `${role}: ${content}`);

Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

for (const [version, ai] of [
  [7, ai7],
  [6, ai6 as unknown as typeof ai7],
] as const) {
  function agent(options: MemoryOptions, steps: Step[], ledger = client) {
    const { middleware, tools } = new LedgerMemory(ledger, { thread: "t", ...options });
    const base = scripted(...steps);
    const model = ai.wrapLanguageModel({ model: base, middleware });
    const quiet = { experimental_telemetry: { isEnabled: false }, maxRetries: 0 };
    return { base, call: { model, tools, stopWhen: ai.stepCountIs(9), ...quiet } };
  }

  async function toolsSay(userId: string, steps: Step[], ledger = client) {
    const { call } = agent({ userId, onError() {} }, [...steps, "Done."], ledger);
    const result = await ai.generateText({ ...call, prompt: "Go on" });
    return result.steps.flatMap(({ toolResults }) =>
      toolResults.map(({ output }) => String(output)),
    );
  }

  describe(`ai ${version}`, () => {
    for (const mode of ["generate", "stream"]) {
      test(`${mode}: context goes in, and only what was newly said is stored`, async () => {
        const userId = `${mode}${version}`;
        await client.assertions.create(`user:${userId}`, "allergy", "peanuts");
        const search = { tool: "search_memory", input: { query: "allergy" } };
        const { base, call } = agent({ userId }, [search, "A leek soup."]);
        const messages: ai7.ModelMessage[] = [
          { role: "user", content: "An example" },
          { role: "assistant", content: "Its answer" },
          { role: "user", content: "What shall I cook?" },
        ];
        const asked = { ...call, system: "You cook.", messages };
        const text =
          mode === "stream" ? await ai.streamText(asked).text : (await ai.generateText(asked)).text;
        assert.equal(text, "A leek soup.");
        const [first, second] = [...base.doGenerateCalls, ...base.doStreamCalls].map(
          ({ prompt }) => prompt,
        );
        assert.deepEqual(
          first?.map(({ role }) => role),
          ["system", "system", "user", "assistant", "user", "user"],
        );
        assert.match(String(first?.[1]?.content), /peanuts/);
        assert.deepEqual(second?.slice(0, 6), first);
        assert.match(JSON.stringify(second?.at(-1)), /peanuts/);
        assert.deepEqual(await turnsOf(userId), [
          "user: What shall I cook?",
          "assistant: A leek soup.",
        ]);
        assert.equal((await client.memories.list({ userId })).length, 2);
      });

      test(`${mode}: a reply has what its model was given`, async () => {
        const userId = `given${mode}${version}`;
        const fact = await client.assertions.create(`user:${userId}`, "allergy", "peanuts");
        const long = await client.memories.create(`Walrus${"s".repeat(900)} walrus`, { userId });
        const search = { tool: "search_memory", input: { query: "walrus" } };
        const note = { tool: "remember", input: { text: "Likes leeks" } };
        const { base, call } = agent({ userId, maxTokens: 200 }, [search, note, "A leek soup."]);
        const asked = { ...call, prompt: "Dinner?" };
        await (mode === "stream" ? ai.streamText(asked).text : ai.generateText(asked));
        const [reply, kept] = await client.memories.list({ userId });
        assert.deepEqual(kept?.metadata, { made_in_thread: "t" });
        const replay = await client.memories.replay(String(reply?.id));
        const cited = JSON.stringify(replay.evidence);
        for (const id of [fact.id, long.id, String(kept?.id)]) assert.ok(cited.includes(id), id);
        assert.deepEqual([replay.turn.model, replay.position], [base.modelId, kept?.position]);
      });
    }

    test("in a long chat each request repeats the one before, and no turn twice", async (t) => {
      const userId = `cache${version}`;
      await client.assertions.create(`user:${userId}`, "allergy", "peanuts");
      await client.add("My hives stand by the orchard", { userId, thread: "earlier" });
      const messages: ai7.ModelMessage[] = [];
      const requests: string[] = [];
      const search = { tool: "search_memory", input: { query: "zebra" } };
      for (let turn = 0; turn < (version === 7 ? 50 : 3); turn++) {
        const steps = [...(turn % 10 === 1 ? [search] : []), `Hive ${turn} looks well.`];
        const { base, call } = agent({ userId, strict: true }, steps);
        const secret = turn === 0 ? " My password is hunter22" : "";
        messages.push({ role: "user", content: `How is hive ${turn} of my hives?${secret}\n` });
        const result = await ai.generateText({ ...call, system: "You keep bees.", messages });
        messages.push(...(version === 7 ? result.responseMessages : result.response.messages));
        for (const { prompt } of base.doGenerateCalls) {
          const [relevant, ...others] = prompt.filter((message) => message.providerOptions?.ledger);
          assert.deepEqual(others, []);
          assert.match(JSON.stringify(relevant), /orchard/);
          assert.doesNotMatch(JSON.stringify(relevant), /How is|looks well|peanuts/);
          requests.push(JSON.stringify(prompt.filter((each) => each !== relevant)).slice(0, -1));
        }
      }
      const shares = requests.slice(1).map((request, place) => {
        const before = String(requests[place]);
        let length = 0;
        while (length < before.length && before[length] === request[length]) length++;
        return length / before.length;
      });
      const mean = shares.reduce((sum, share) => sum + share) / shares.length;
      t.diagnostic(`repeated: ${mean}`);
      assert.ok(mean >= 0.9, String(mean));
      assert.doesNotMatch(JSON.stringify([messages, await turnsOf(userId)]), /From memory/);
    });

    test("what is said twice is stored twice, but not again after a provider's tool", async () => {
      const userId = `twice${version}`;
      const { call } = agent({ userId }, ["Done.", "Done.", "Found."]);
      const asked = { role: "user", content: "Next" } as const;
      const used = { toolCallId: "c", toolName: "web", input: {}, providerExecuted: true };
      const searched: ai7.ModelMessage = {
        role: "assistant",
        content: [{ type: "tool-call", ...used }],
      };
      for (const messages of [[asked], [asked], [asked, searched]]) {
        await ai.generateText({ ...call, messages });
      }
      const exchange = ["user: Next", "assistant: Done."];
      assert.deepEqual(await turnsOf(userId), [...exchange, ...exchange, "assistant: Found."]);
    });

    test("NUL, or a cut through an emoji, costs neither the context nor the turn", async () => {
      const userId = `odd${version}`;
      await client.assertions.create(`user:${userId}`, "allergy", "peanuts");
      const { base, call } = agent({ userId, strict: true }, ["Dal?"]);
      const bees = "🐝".repeat(1500);
      await ai.generateText({ ...call, prompt: `\0${bees}` });
      assert.match(String(base.doGenerateCalls[0]?.prompt[0]?.content), /peanuts/);
      assert.deepEqual(await turnsOf(userId), [`user: \uFFFD${bees}`, "assistant: Dal?"]);
    });

    test("a failed step stores its question, and structured output is no turn", async () => {
      const userId = `failed${version}`;
      const { base, call } = agent({ userId }, [new Error("overloaded"), '{"a": 1}']);
      await assert.rejects(ai.generateText({ ...call, prompt: "Failed" }), /overloaded/);
      await ai.generateText({ ...call, prompt: "Kept", output: ai.Output.json() });
      assert.equal(only(base.doGenerateCalls[0]?.prompt ?? []).role, "user");
      assert.deepEqual(await turnsOf(userId), ["user: Failed", "user: Kept"]);
    });

    test("the tools reach one user, and spare what is pinned", async () => {
      const [userId, other] = [`tools${version}`, `other${version}`];
      const theirs = await client.memories.create("Hides a walrus", { userId: other });
      const pinned = await client.memories.create("Is diabetic", { userId, pinned: true });
      const stale = await client.assertions.create(`user:${userId}`, "city", "Oslo");
      const said = await toolsSay(userId, [
        { tool: "search_memory", input: { query: "walrus", userId: other } },
        { tool: "remember", input: { text: "Likes leeks", userId: other } },
        { tool: "remember", input: { text: { content: "Mine", pinned: true } } },
        ...[theirs, pinned, stale].map(({ id }) => ({ tool: "forget", input: { memory_id: id } })),
      ]);
      assert.doesNotMatch(String(said[0]), /walrus/);
      const verdicts = said.slice(1).map((one) => one.split(/\W/)[0]);
      assert.deepEqual(verdicts, ["Remembered", "Refused", "Refused", "Refused", "Forgotten"]);
      assert.equal(only(await client.memories.list({ userId: other })).id, theirs.id);
      assert.equal((await client.recall("leeks", { userId }))[0]?.content, "Likes leeks");
      assert.deepEqual(await client.assertions.query(`user:${userId}`), []);
    });

    test("the tools find and forget a relationship", async () => {
      const userId = `edge${version}`;
      const edge = await client.relationships.create(`user:${userId}`, "org:quill", "works_at");
      const search = { tool: "search_memory", input: { query: "quill" } };
      assert.match(String(await toolsSay(userId, [search])), /works_at org:quill/);
      await toolsSay(userId, [{ tool: "forget", input: { memory_id: edge.id } }]);
      assert.deepEqual(await client.recall("quill", { userId }), []);
    });

    test("a ledger that is down or hangs stops only a strict agent", async () => {
      const down = watched(() => Promise.reject(new TypeError("fetch failed"))).client;
      const search = { tool: "search_memory", input: { query: "x" } };
      assert.deepEqual(await toolsSay(`down${version}`, [search], down), [
        "Memory is unavailable just now.",
      ]);
      for (const [index, ledger] of [down, watched(never).client].entries()) {
        const errors: LedgerError[] = [];
        const options = {
          userId: `away${version}${index}`,
          timeoutMs: 50,
          onError: (one: LedgerError) => errors.push(one),
        };
        const { call } = agent(options, ["Still here."], ledger);
        assert.equal(await ai.streamText({ ...call, prompt: "Hello" }).text, "Still here.");
        // Its thread, its context, the question and the reply.
        assert.deepEqual(
          errors.map((one) => one instanceof NetworkError),
          [true, true, true, true],
        );
        const strict = agent({ ...options, strict: true }, ["Never"], ledger).call;
        await assert.rejects(ai.generateText({ ...strict, prompt: "Hello" }), NetworkError);
      }
    });
  });
}

test("memory needs one user", () => {
  assert.throws(() => new LedgerMemory(client), { field: "userId" });
  const ann = client.scoped({ userScope: "ann" });
  assert.throws(() => new LedgerMemory(ann, { userId: "bob" }), { name: "ForbiddenError" });
});
