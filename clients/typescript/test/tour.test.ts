import assert from "node:assert/strict";
import { test } from "node:test";
import { only, watched } from "./support.js";

const { client, sent } = watched();
const { assertions, agents, audit, decisions, intake, knowledge, memories, users } = client;
const { relationships, reminders, shares, signals } = client;
const wanted: { calls: string[]; withoutACall: string[] } = JSON.parse(
  process.env.LEDGER_TEST_WANTED ?? "",
);
const user = { userId: "alice" };
const is: (actual: unknown, expected: unknown) => void = assert.deepEqual;

test("beliefs", async () => {
  const belief = await assertions.create({ subject: "user:alice", predicate: "role", value: "EM" });
  is(only(await assertions.createMany([{ subject: "s", predicate: "p", value: 1 }])).value, 1);
  is(await assertions.get(belief.id), belief);
  is(await assertions.query("user:alice"), [belief]);
  is(await client.memory.recall("user:alice"), [belief]);
  is((await assertions.list()).length, 2);
  is((await assertions.update(belief.id, { pinned: true })).pinned, true);
  is((await assertions.history(belief.id)).length, 2);
  await assert.rejects(assertions.supersede(belief.id, { value: 1, subject: "x" }), {
    field: "subject",
  });
  is(
    (await assertions.supersede(belief.id, { value: "VP", predicate: "role" })).supersedes,
    belief.id,
  );
  is((await client.predicates.declare("desk/./é", "one")).name, "desk/./é");
  assert.ok((await client.predicates.list()).some((one) => one.builtIn));
  is((await client.memory.store("s", "q", { a: 1 })).status, "accepted");
  const raw = await client.memory.store({ subject: "s", predicate: "r", value: 2, raw: true });
  is((await client.memory.forget(raw.id)).status, "retracted");
});

test("a date as an end includes its day, and a successor does not inherit it", async () => {
  const trial = await assertions.create("s", "plan", "trial", { validTo: "2999-06-30" });
  is(trial.validTo, "2999-07-01T00:00:00.000000Z");
  is((await assertions.supersede(trial.id, { value: "gold" })).validTo, null);
});

test("relationships", async () => {
  const edge = await relationships.create("a", "b", "manages");
  is(await relationships.get(edge.id), edge);
  is(await relationships.query("b"), [edge]);
  is(await relationships.list(), [edge]);
  assert.ok((await relationships.end(edge.id)).validTo);
  is((await relationships.retract(edge.id)).status, "retracted");
});

test("agents", async () => {
  const agent = await agents.create({ name: "Coach", memoryPolicy: { minConfidence: 0.2 } });
  is(agent.memoryPolicy.minConfidence, 0.2);
  const change = { instructions: "Be brief.", memoryPolicy: agent.memoryPolicy };
  is((await agents.update(agent.id, change)).version, 2);
  is((await agents.get(agent.id)).name, "Coach");
  assert.match(await agents.getInstructions(agent.id), /Be brief/);
  is((await agents.history(agent.id)).length, 2);
  is((await agents.list()).length, 1);
  is((await agents.delete(agent.id)).deleted, true);
});

test("intake", async () => {
  const claims = ["A", "B"].map((value) => ({ subject: "user:alice", predicate: "role", value }));
  const [item] = (await intake.submit(claims, { agentId: "a" })).items;
  assert.ok(item);
  is(await intake.get(item.id), item);
  is((await intake.pending("a")).length, 2);
  is((await intake.acknowledge(item.id)).pending, false);
  is((await intake.acknowledgeAll("a")).acknowledged, 1);
  is((await intake.resolve(item.id, "keep")).resolution, "keep");
  is((await intake.stats("a")).resolved, 1);
  is(only(await intake.list({ resolved: true })).id, item.id);
  is(await client.extractors.list(), []);
});

test("people and signals", async () => {
  const sarah = await users.registerPerson("Sarah", { relationship: "manages", ...user });
  is(only((await users.identify("alice")).people).subject, sarah.subject);
  assert.match((await users.context(user)).text, /VP/);
  is((await users.setProfile("alice", { email: "a@example.com" })).email, "a@example.com");
  is(only(await users.profiles()).userId, "alice");
  const due = await reminders.create("Call Sam", user);
  is(await reminders.get(due.id), due);
  is(await reminders.list({ due: true }), [due]);
  is(only(await users.dismissReminder("alice", "call sam")).dismissed, true);
  is((await reminders.dismiss(due.id)).dismissed, true);
  const worry = await users.recordRapport({ type: "concern", value: "Worried", ...user });
  const glad = await signals.record({ type: "gratitude", content: "Thanks", ...user });
  is((await signals.resolve(worry.id, glad.id)).resolvedBy, glad.id);
  is((await signals.get(worry.id)).resolved, true);
  is((await signals.query("user:alice")).trajectory, "warming");
  is(
    (await signals.series("alice")).reduce((sum, one) => sum + one.count, 0),
    2,
  );
});

test("decisions", async () => {
  const { id } = only(await assertions.query("user:alice", { predicate: "role" }));
  const made = { id: "d", question: "q", choice: "é", confidence: 0.5, evidence: [id] };
  is((await decisions.record([made])).recorded.decisions, 1);
  is((await decisions.reportOutcome("d", { id: "o", correct: true })).recorded.outcomes, 1);
  is((await decisions.get("d")).verdict, { outcomeId: "o", correct: true });
  is(only(await decisions.list()).id, "d");
  assert.match(await decisions.exportCsv({ verdict: "correct" }), /^\uFEFF.*\r\n.*é.*\r\n$/);
  is(only(await decisions.outcomes()).decisionId, "d");
  is((await decisions.calibration({ bins: 2 })).bins.length, 2);
  is(only(await decisions.calibrationSeries()).count, 1);
  is((await decisions.calibrate("never asked", 0.5)).probability, null);
  is((await decisions.reflexPolicy()).version, "baseline/v1");
  is(only((await decisions.replay("d")).evidence).id, id);
  is(only((await assertions.impact(id)).decisions).id, "d");
  is((await assertions.retract(id)).status, "retracted");
});

test("memories", async () => {
  const bees = await memories.create({ content: "Keeps bees" });
  const jam = only(await memories.createMany([{ content: "Makes jam" }]));
  is((await memories.get(bees.id)).memoryType, "semantic");
  const reply = {
    role: "assistant",
    content: "Noted",
    evidence: [bees.id],
    seenPosition: 1,
    model: "m",
  };
  const replay = await memories.replay(
    only((await client.add([reply], { thread: "why" })).items).id,
  );
  is(only(replay.evidence).id, bees.id);
  is(`${replay.turn.model} at ${replay.position}`, "m at 1");
  is((await memories.link(bees.id, jam.id, { strength: 0.7 })).strength, 0.7);
  is(only(await memories.links(jam.id)).id, bees.id);
  is((await memories.retrieve("bees"))[0]?.id, bees.id);
  is((await client.recall("jam"))[0]?.id, jam.id);
  is((await memories.consolidate()).deleted, 0);
  is((await memories.retract(jam.id)).status, "retracted");
  await memories.retract(replay.turn.id);
  is(only(await memories.list()).id, bees.id);
  const wasps = await client.correct(bees.id, "Keeps wasps");
  is((await client.forget(wasps.id)).memories, [wasps.id]);
  const said = await client.add("Hello", { thread: "t" });
  is(only(await client.messages("t")).id, only(said.items).id);
});

test("knowledge", async () => {
  const ada = { userId: "ada" };
  const ko = await knowledge.put("database", "decided as", "SQLite", ada);
  is(await knowledge.list(ada), [ko]);
  is((await knowledge.update(ko.id, { pinned: true })).pinned, true);
  assert.match((await knowledge.briefing(ada)).text, /SQLite/);
  is((await knowledge.stats(ada)).pinned, 1);
  is(await shares.create("alice", [ko.id], ada), await shares.list(ada));
  is((await knowledge.get("database", "decided as", user)).access, "shared");
  is(only(await knowledge.search("SQLite", user)).id, ko.id);
  assert.ok(only(await shares.revoke("alice", ada)).revokedAt);
  is((await knowledge.delete(ko.id)).id, ko.id);
});

test("documents", async () => {
  is((await client.documents.put("a/b.md", "Bees swarm.", user)).added, 1);
  is(only(await client.documents.list()).key, "a/b.md");
  is((await client.documents.delete("a/b.md", user)).removed, 1);
});

test("holds, retention and disclosures", async () => {
  const hold = await client.holds.create("case-1", user);
  is(await client.holds.list(), [hold]);
  assert.ok((await client.holds.release(hold.id)).releasedAt);
  const rule = await client.retention.set("intake_item", 30);
  is(await client.retention.list(), [rule]);
  is(only((await client.retention.run({ dryRun: true })).items).records, 0);
  assert.ok((await client.retention.remove("intake_item")).removedAt);
  assert.ok((await audit.disclosure("alice")).pastFacts.length);
  assert.match(await audit.disclosureHtml("alice"), /Call Sam/);
  await client.add("Forget this", { thread: "gone", ...user });
  is((await audit.erase({ thread: "gone", ...user })).records, 1);
});

test("keys and audit", async () => {
  const key = await client.keys.create({ role: "reader" });
  assert.ok((await client.keys.revoke(key.id)).revokedAt);
  assert.ok((await client.keys.list()).some(({ id }) => id === key.id));
  const webhook = await client.webhooks.create("https://receiver.invalid/", ["reflex.suspended"]);
  assert.match(webhook.secret ?? "", /^whsec_/);
  is((await client.webhooks.list())[0]?.reflexTarget, 0.95);
  is((await client.webhooks.delete(webhook.id)).id, webhook.id);
  is((await client.health()).version, (await client.ready()).version);
  const { position } = await audit.status();
  is((await audit.events()).length, position);
  is((await audit.checkpoint()).checkpoint.split("\n")[1], String(position));
  is((await audit.inclusionProof(1)).size, position);
  is((await audit.consistencyProof(3, { to: 7 })).size, 7);
  assert.match(await audit.export(user), /\n\{"checkpoint".*\n$/);
  assert.ok((await audit.erase(user)).records > 5);
  await client.subscribe("copy", { onEvent() {}, onErased() {}, follow: false });
  is(only(await client.subscriptions.list()), await client.subscriptions.delete("copy"));
  is((await audit.rebuild("beliefs")).state, "rebuilding");
});

test("every call of the Python SDK is here", () => {
  const found = (name: string) => name.split(".").reduce((one, part) => Object(one)[part], client);
  assert.ok(wanted.calls.includes("recall") && wanted.calls.includes("assertions.createMany"));
  is(
    wanted.calls.filter((name) => typeof found(name) !== "function"),
    [],
  );
});

test("the tour has called every endpoint, but those with a reason to have no call", async () => {
  const reply = await fetch(`${process.env.LEDGER_URL}/schema/openapi.json`);
  const { paths } = (await reply.json()) as { paths: Record<string, object> };
  // A fixed path such as /v1/intake/pending does not count as a call of /v1/intake/{id}.
  const pathOf = ({ pathname }: URL) =>
    pathname in paths
      ? pathname
      : Object.keys(paths).find((one) =>
          RegExp(`^${one.replace(/\{\w+\}/, "[^/]+")}$`).test(pathname),
        );
  const called = new Set(sent.map(({ method, url }) => `${method} ${pathOf(url)}`));
  const routes = Object.entries(paths)
    .filter(
      ([path]) =>
        !wanted.withoutACall.some((one) => path.startsWith(one) && !path.endsWith("/revoke")),
    )
    .flatMap(([path, methods]) =>
      Object.keys(methods).map((one) => `${one.toUpperCase()} ${path}`),
    );
  is(
    routes.filter((route) => !called.has(route)),
    [],
  );
});
