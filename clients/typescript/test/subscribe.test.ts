import assert from "node:assert/strict";
import { test } from "node:test";
import { type Erased, LedgerClient, type LedgerEvent, ValidationError } from "cognition-ledger";

const client = new LedgerClient();

/** A reader's own table: the predicates of one user's beliefs, by record. */
function copyOf(userId: string) {
  const rows = new Map<number, string>();
  const options = {
    userId,
    types: ["belief.*"],
    follow: false,
    async onEvent(event: LedgerEvent) {
      await Promise.resolve();
      if (event.type === "belief.asserted") rows.set(event.record, event.data.predicate);
    },
    onErased(erased: Erased) {
      for (const record of rows.keys()) if (erased.covers(record)) rows.delete(record);
    },
  };
  return { rows, options };
}

const standing = async (name: string) => (await client.audit.status()).subscriptions[name];

test("a body is typed and in camelCase, and the user's own JSON stays as it is", async () => {
  const belief = await client.assertions.create("user:ada", "desk", { top_left: 1 });
  const [event] = await client.audit.events({ types: "belief.asserted", userId: "ada" });
  assert.ok(event?.type === "belief.asserted" && event.data);
  const { id, owner, value, derivedFrom } = event.data;
  assert.deepEqual([id, owner.userId, value, derivedFrom], [belief.id, "ada", { top_left: 1 }, []]);
  assert.equal(JSON.parse(event.body ?? "").id, belief.id);
});

test("it resumes, stops at a failure, drops what is erased and can start again", async () => {
  const { rows, options } = copyOf("ines");
  const made = [];
  for (const name of "abcde") made.push(await client.assertions.create("user:ines", name, 1));
  await client.assertions.create("user:odo", "z", 1);
  await client.subscribe("copy", options);
  assert.equal([...rows.values()].join(""), "abcde");

  for (const { id } of made.slice(1, 3)) await client.audit.erase({ id });
  const onErased = () => Promise.reject(new RangeError("ines"));
  await assert.rejects(client.subscribe("copy", { ...options, onErased }), RangeError);
  assert.equal((await standing("copy"))?.pendingErasures, 2);
  assert.match((await standing("copy"))?.error ?? "", /^RangeError at position \d+$/);

  await client.subscribe("copy", { ...options, onEvent: () => assert.fail("it was handled") });
  assert.equal([...rows.values()].join(""), "ade");
  assert.equal((await standing("copy"))?.lag, 0);
  rows.clear();
  await client.subscribe("copy", { ...options, after: 0 });
  assert.equal([...rows.values()].join(""), "ade");
});

test("it follows until its signal aborts, and keeps its position", async () => {
  const stop = new AbortController();
  const options = { ...copyOf("tom").options, follow: true, signal: stop.signal };
  const running = client.subscribe("live", { ...options, onEvent: () => stop.abort() });
  const { position } = await client.assertions.create("user:tom", "role", "cook");
  assert.equal(await running, position);
  assert.equal((await standing("live"))?.position, position);
});

test("it needs onErased", async () => {
  // @ts-expect-error
  await assert.rejects(client.subscribe("none", { onEvent() {} }), ValidationError);
  assert.equal(await standing("none"), undefined);
});
