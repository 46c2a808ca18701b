import assert from "node:assert/strict";
import { test } from "node:test";
import { watched } from "./support.js";

test("among several users, a read names one or asks for all", async () => {
  const { client } = watched();
  for (const userId of ["ada", "bob"]) await client.add("My salary", { userId, thread: "t" });
  const refusal = { statusCode: 422, field: "userId" };
  await assert.rejects(client.recall("salary"), refusal);
  await assert.rejects(client.messages("t"), refusal);
  assert.equal((await client.recall("salary", { allUsers: true })).length, 2);
  assert.equal((await client.messages("t", { allUsers: true })).length, 2);
});
