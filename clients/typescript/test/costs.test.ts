import assert from "node:assert/strict";
import { test } from "node:test";
import { watched } from "./support.js";

const { decisions } = watched().client;

/** Records one decision and its outcome for each result. */
async function judge(question: string, confidence: number, results: boolean[]) {
  const made = results.map((correct) => ({ id: crypto.randomUUID(), correct }));
  await decisions.record({
    decisions: made.map(({ id }) => ({ id, question, choice: "yes", confidence })),
    outcomes: made.map(({ id, correct }) => ({ decisionId: id, correct })),
  });
}

const fourInFive = Array.from({ length: 100 }, (_, number) => number % 5 > 0);

test("it acts when the worst expected loss is at most the cost of asking", async () => {
  const nothing = { probability: null, low: 0, high: 1, count: 0 };
  assert.deepEqual(await decisions.calibrate("costly", 0.9), nothing);
  await judge("costly", 0.9, fourInFive);
  const loss = (1 - (await decisions.calibrate("costly", 0.9)).low) * 100;
  const mayAct = (confidence: number, costOfAsking: number) =>
    decisions.mayAct("costly", confidence, { costOfError: 100, costOfAsking });
  assert.equal(await mayAct(0.9, loss), true);
  assert.equal(await mayAct(0.9, loss - 0.01), false);
  for (const confidence of [0.899, 90, Number.NaN]) {
    assert.equal(await mayAct(confidence, loss), false);
  }
  const { id } = await decisions.decide("costly", async (decision) => {
    decision.choose("yes", 0.93);
    await decision.mayAct({ costOfError: 100, costOfAsking: loss });
  });
  assert.equal((await decisions.get(id)).automated, true);
  await assert.rejects(mayAct(0.9, -1), /costOfAsking/);
  await assert.rejects(decisions.mayAct("costly", 0.9, { costOfError: 1 }), /costOfAsking/);
});

test("a target is not met by success at other confidences", async () => {
  await judge("uneven", 0.99, Array(400).fill(true));
  await judge("uneven", 0.9, fourInFive);
  assert.equal((await decisions.reflexPolicy({ target: 0.9 })).thresholds.uneven?.threshold, 0.9);
  assert.equal(await decisions.mayAct("uneven", 0.9, { target: 0.9 }), false);
  assert.equal(await decisions.mayAct("uneven", 0.99, { target: 0.9 }), true);
});
