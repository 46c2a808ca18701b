import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { generateText, wrapLanguageModel } from "ai";
import { LedgerClient } from "cognition-ledger";
import { LedgerMemory } from "cognition-ledger/ai";
import { scripted } from "../examples/scripted.js";
import { only } from "./support.js";

type Fault = (forward: () => Promise<Response>, init: RequestInit) => Promise<Response>;

const CARD = "4111 1111 1111 1111";
const up: Fault = (forward) => forward();
const down: Fault = () => Promise.reject(new TypeError("fetch failed"));
const busy: Fault = async (forward, { method }) =>
  method === "GET" ? forward() : new Response("", { status: 503 });
const losesReplies: Fault = (forward, init) => forward().then(() => down(forward, init));

const admin = new LedgerClient();
let fault = up;
let home = "";

beforeEach(() => {
  home = fs.mkdtempSync(join(tmpdir(), "outbox-"));
  process.env.LEDGER_HOME = home;
  fault = up;
});
afterEach(() => fs.rmSync(home, { recursive: true }));

/** With a client of its own, as after a restart. Gives the prompt. */
async function say(userId: string, prompt: string): Promise<string> {
  const client = new LedgerClient({
    retry: { maxRetries: 0 },
    fetch: (url, init) => fault(() => fetch(url, init), init),
  });
  const options = { userId, thread: "t", timeoutMs: 60_000, onError() {} };
  const { middleware } = new LedgerMemory(client, options);
  const base = scripted("Noted.");
  await generateText({ model: wrapLanguageModel({ model: base, middleware }), prompt });
  return JSON.stringify(base.doGenerateCalls[0]?.prompt);
}

const turnsOf = async (userId: string) =>
  (await admin.messages("t", { userId })).filter(({ role }) => role === "user");
const saidBy = async (userId: string) => (await turnsOf(userId)).map(({ content }) => content);

function files(): string[] {
  const names = fs.readdirSync(home, { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.includes(".")).map((name) => join(home, name));
}

/** In a process of its own, whose ledger is down. */
function sayElsewhere(userId: string, imports = ""): string {
  const program = `${imports}
    const { generateText, wrapLanguageModel } = await import("ai");
    const { LedgerClient } = await import("cognition-ledger");
    const { LedgerMemory } = await import("cognition-ledger/ai");
    const { scripted } = await import("./build/examples/scripted.js");
    const client = new LedgerClient({ retry: { maxRetries: 0 }, fetch: () => Promise.reject("down") });
    const { middleware } = new LedgerMemory(client, { userId: "${userId}", thread: "t", onError() {} });
    const model = wrapLanguageModel({ model: scripted("Noted."), middleware });
    await generateText({ model, prompt: "From elsewhere" }).catch((error) => console.log(error.message));`;
  return execFileSync(process.execPath, ["--input-type=module", "-e", program], {
    encoding: "utf8",
  });
}

for (const [user, outage] of Object.entries({ down, busy, losesReplies })) {
  test(`${user}: turns arrive once, in order and at their time`, async () => {
    fault = outage;
    await say(user, `My card is ${CARD}`);
    assert.match(await say(user, "yes"), /Memory is (unavailable|behind) just now/);
    await say(user, "yes");
    for (const file of files()) {
      assert.equal(fs.statSync(file).mode & 0o777, 0o600);
      assert.doesNotMatch(fs.readFileSync(file, "utf8"), /4111|ledger_/);
    }
    const ended = Date.now();
    fault = up;
    assert.doesNotMatch(await say(user, "Back"), /just now/);
    assert.deepEqual((await saidBy(user)).slice(1), ["yes", "yes", "Back"]);
    const wasEarlier = (await turnsOf(user)).map((turn) => Date.parse(turn.occurredAt) <= ended);
    assert.deepEqual(wasEarlier, [true, true, true, false]);
    assert.deepEqual(files(), []);
  });
}

test("a turn outlasts its process, and is sent in the background", async () => {
  assert.equal(sayElsewhere("restart"), "");
  new LedgerMemory(admin, { userId: "another" });
  for (let polls = 0; files().length && polls < 600; polls++) await sleep(50);
  assert.deepEqual(await saidBy("restart"), ["From elsewhere"]);
});

test("what waits goes with an erasure, whatever this machine's clock says", async (context) => {
  const now = Date.now;
  context.mock.method(Date, "now", () => now() + 3_600_000);
  fault = down;
  await say("erased", "Before");
  await admin.audit.erase({ userId: "erased" });
  // Clocks that differ are compared no closer than a reply takes.
  await sleep(500);
  await say("erased", "After");
  fault = up;
  await say("erased", "Back");
  assert.deepEqual(await saidBy("erased"), ["After", "Back"]);
});

test("a refused turn is set aside, and does not block the rest", async (context) => {
  const logged = context.mock.method(console, "error", () => {});
  fault = down;
  await say("refused", "Bad");
  await say("refused", "Good");
  fault = async (forward, { body }) =>
    String(body).includes("Bad") ? new Response("", { status: 422 }) : forward();
  await say("refused", "Back");
  assert.deepEqual(await saidBy("refused"), ["Good", "Back"]);
  assert.match(only(files()), /\.refused$/);
  assert.match(String(logged.mock.calls[0]?.arguments), /set aside/);
});

test("without a disk, a turn that cannot be sent is an error", async () => {
  const hook = `export const resolve = (name, context, next) =>
    next(name, name === "#disk" ? { ...context, conditions: ["workerd"] } : context)`;
  const url = JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`);
  assert.match(sayElsewhere("edge", `(await import("node:module")).register(${url});`), /no disk/);
  process.env.LEDGER_HOME = join(home, "file");
  fs.writeFileSync(process.env.LEDGER_HOME, "");
  await say("diskless", "Sent");
  fault = down;
  await assert.rejects(say("diskless", "Lost"), /cannot wait/);
  assert.deepEqual(await saidBy("diskless"), ["Sent"]);
});
