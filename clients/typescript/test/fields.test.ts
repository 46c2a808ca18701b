import assert from "node:assert/strict";
import { test } from "node:test";
import {
  type Belief,
  ForbiddenError,
  LedgerClient,
  NotFoundError,
  ValidationError,
} from "cognition-ledger";
import { only, watched } from "./support.js";

const client = new LedgerClient();
const own = JSON.parse(
  '{"valid_from": 1, "userId": {"written_by": [{"key_id": null}]}, "__proto__": {"a_b": 2}}',
);

test("users' own JSON keeps its keys, wherever it comes back", async () => {
  const validFrom = new Date("2024-03-01T12:00:00Z");
  const fact = { subject: "own", predicate: "p", value: own, metadata: own, provenance: own };
  const belief = await client.assertions.create({ ...fact, validFrom });
  assert.deepEqual([belief.value, belief.metadata, belief.provenance], [own, own, own]);
  assert.deepEqual(new Date(String(belief.validFrom)), validFrom);
  assert.ok(belief.writtenBy.keyId);
  assert.deepEqual(await client.assertions.query("own", { validAt: new Date(0) }), []);

  const made = {
    id: "own",
    question: "q",
    confidence: 1,
    choice: own,
    scope: own,
    alternatives: [own],
  };
  await client.decisions.record([{ ...made, evidence: [belief.id] }]);
  await client.decisions.reportOutcome("own", { actual: own });
  await client.assertions.supersede(belief.id, { value: 2 });
  const { decision, outcome, evidence } = await client.decisions.replay("own");
  assert.deepEqual([decision.choice, decision.scope, decision.alternatives], [own, own, [own]]);
  assert.deepEqual(outcome?.actual, own);
  assert.deepEqual(only(evidence).then as Belief, belief);
  assert.ok(only(evidence).changed.includes("supersededBy"));
  assert.deepEqual((await client.agents.create("A", { personality: own })).personality, own);
});

test("the keys of maps stay, and their values are in camelCase", async () => {
  const questions = ["needs_review", "needsReview", "__proto__"];
  const made = questions.map((question, n) => ({
    id: `m${n}`,
    question,
    choice: 1,
    confidence: 1,
  }));
  await client.decisions.record(made, {
    outcomes: made.map(({ id }) => ({ decisionId: id, correct: true })),
  });
  const thresholds = new Map(Object.entries((await client.decisions.reflexPolicy()).thresholds));
  for (const one of questions) assert.equal(thresholds.get(one)?.suspendedAt, null);
  await client.knowledge.put("s", "p", "v", { userId: "ada", project: "my_app" });
  assert.deepEqual((await client.knowledge.stats({ userId: "ada" })).projects, { my_app: 1 });
});

test("a list has every page, and `limit` caps the total", async () => {
  const items = Array.from({ length: 1001 }, (_, value) => ({
    subject: "many",
    predicate: `p${value}`,
    value,
  }));
  await client.assertions.createMany(items.slice(0, 1000));
  await client.assertions.createMany(items.slice(1000));
  const decision = await client.decisions.decide("many", async (decision) => {
    assert.equal(new Set((await client.assertions.query("many")).map(({ id }) => id)).size, 1001);
    decision.choose(1, 1);
  });
  assert.deepEqual((await client.decisions.get(decision.id)).metadata, { evidence_omitted: 1 });
  assert.equal((await client.assertions.query("many", { limit: 3 })).length, 3);
  assert.equal((await client.audit.events()).length, (await client.audit.status()).position);
});

test("what could never be right is refused unsent, by its field", async () => {
  const { client, sent } = watched();
  const loop: unknown[] = [];
  loop.push(loop);
  for (const value of [Number.NaN, { a: [1 / 0] }, 1n, new Map(), new Date("?"), loop, () => 1]) {
    const refused = client.assertions.create("s", "p", value);
    await assert.rejects(refused, { name: "ValidationError", field: "value" });
  }
  const misspelt = { subject: "s", predicate: "p", value: 1, valid_from: "" };
  await assert.rejects(client.assertions.createMany([misspelt]), { field: "items[0].valid_from" });
  // @ts-expect-error: a subject is required
  await assert.rejects(client.assertions.query(undefined), { field: "subject" });
  // @ts-expect-error: no such field
  await assert.rejects(client.recall("x", { limt: 1 }), { field: "limt" });
  // @ts-expect-error: options are an object
  await assert.rejects(client.recall("x", 3), ValidationError);
  await assert.rejects(client.assertions.list({ limit: 0 }), { field: "limit" });
  await assert.rejects(client.assertions.get("../keys"), NotFoundError);
  await assert.rejects(client.predicates.declare("..", "one"), { field: "name" });
  assert.deepEqual(sent, []);
});

test("the server's refusal names the field as it was written", async () => {
  const refused = client.assertions.createMany([
    { subject: "s", predicate: "p", value: 1, validFrom: "soon" },
  ]);
  await assert.rejects(refused, { statusCode: 422, code: "invalid", field: "items[0].validFrom" });
});

test("a scope narrows, and cannot be moved or lost", async () => {
  const zoe = client.scoped({ userScope: "zoë/100% 🐝" });
  const { id, userId } = await zoe.memories.store("Keeps bees");
  assert.equal(userId, "zoë/100% 🐝");
  await assert.rejects(client.scoped({ userScope: "bob" }).memories.get(id), NotFoundError);
  assert.throws(() => zoe.scoped({ userScope: "bob" }), ForbiddenError);
  for (const scope of [{ userScope: "" }, { userScope: undefined }, { userId: "bob" }]) {
    assert.throws(() => client.scoped(scope as object), ValidationError);
  }
});

test("messages come in the frameworks' shapes, and only what was said is stored", async () => {
  const history = [
    { role: "system", content: "Be brief" },
    {
      role: "user",
      id: 7,
      content: [
        { type: "text", text: "One" },
        { type: "image", image: new Uint8Array(1) },
      ],
    },
    { role: "assistant", content: null, refusal: null, tool_calls: [{ id: "c" }] },
    { type: "function_call_output", output: "secret" },
    {
      role: "assistant",
      parts: [
        { type: "reasoning", text: "Hm" },
        { type: "text", text: "Two" },
      ],
    },
    { type: "human", content: { type: "text", text: "Three" } },
    ["ai", "Four"],
  ];
  const where = { userId: "maya", thread: "t" };
  const { items, skipped } = await client.add(history, where);
  const said = items.map(({ role, content }) => `${role}: ${content}`);
  assert.deepEqual(said, ["user: One", "assistant: Two", "user: Three", "assistant: Four"]);
  assert.deepEqual([skipped, items[0]?.messageId], [3, "7"]);
  await assert.rejects(client.add([{ content: "Whose?" }], where), { field: "messages[0]" });
});

test("a placeholder id names no turn, and LangChain's own messages are not the user's", async () => {
  const where = { userId: "ada", thread: "t" };
  const notice = { type: "human", content: "Done", additional_kwargs: { lc_source: "task" } };
  const summary = ["human", "Here is a summary of the conversation to date:\n\nBees."];
  for (const day of ["Monday", "Friday"]) {
    const reply = { role: "assistant", content: `Open on ${day}`, id: "__fake_id__" };
    await client.add([notice, summary, `${day}?`, reply], where);
  }
  const said = (await client.messages("t", { userId: "ada" })).map(({ content }) => content);
  assert.deepEqual(said, ["Monday?", "Open on Monday", "Friday?", "Open on Friday"]);
});

test("memory.recall warns of a query, and not of a subject", async (context) => {
  const warn = context.mock.method(console, "warn", () => {});
  const belief = await client.assertions.create("Acme Corp", "city", "Genk");
  assert.deepEqual(await client.memory.recall("Acme Corp"), [belief]);
  assert.deepEqual(await client.memory.recall({ subject: "person:Ann Lee" }), []);
  assert.equal(warn.mock.callCount(), 0);
  assert.deepEqual(await client.memory.recall("likes tea"), []);
  assert.match(String(warn.mock.calls[0]?.arguments[0]), /client\.recall\(query\)/);
});

test("a time given as text keeps its offset, and a Date has none", async () => {
  const occurredAt = "2026-01-01T19:30:00-08:00";
  const messages = [
    { role: "user", content: "I ate sushi", occurredAt },
    { role: "user", content: "Bye", occurredAt: new Date(occurredAt) },
  ];
  const { items } = await client.add(messages, { userId: "abroad" });
  const offsets = items.map((turn) => turn.utcOffsetMinutes);
  assert.deepEqual(offsets, [-480, null]);
  assert.equal((await client.recall("sushi", { userId: "abroad" }))[0]?.date, "2026-01-01");
});
