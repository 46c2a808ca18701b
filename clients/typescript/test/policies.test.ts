import assert from "node:assert/strict";
import { test } from "node:test";
import { watched } from "./support.js";

const { decisions } = watched().client;
const made = { question: "refund", choice: "approve", confidence: 0.99 };

test("a policy earns acting for itself alone", async () => {
  const ids = Array.from({ length: 200 }, (_, number) => `d${number}`);
  await decisions.record({
    decisions: ids.map((id) => ({ ...made, id, policy: "careful" })),
    outcomes: ids.map((decisionId) => ({ decisionId, correct: true })),
  });
  assert.equal(await decisions.mayAct("refund", 0.99, { policy: "careful" }), true);
  assert.equal(await decisions.mayAct("refund", 0.99), false);
});

test("an outcome that does not fit its decision is refused", async () => {
  await decisions.record({ decisions: [{ ...made, id: "ada-1", userId: "ada" }] });
  const asBob = decisions.reportOutcome("ada-1", { correct: false, userId: "bob" });
  await assert.rejects(asBob, { statusCode: 409 });
  const nearMiss = decisions.reportOutcome("ada-1", { actual: "Approve" });
  await assert.rejects(nearMiss, { statusCode: 422 });
});
