/** `client.intake`, `client.extractors`, and `client.memory`, which stores by way of intake. */

import { assertions } from "./beliefs.js";
import { type Call, type Caller, gathering, type Options } from "./calls.js";
import type { Belief, IntakeItem, IntakeResult } from "./generated/replies.js";
import { randomId } from "./requests.js";
import type { Fields } from "./shapes.js";

const SUBMIT = "POST /v1/intake";
const RETRACT = "POST /v1/assertions/{id}/retract";
const ASSERT = "POST /v1/assertions";
const NOT_A_SEARCH =
  'memory.recall() looks up a subject, such as "user:ada", and found none of this name. ' +
  "To search by words, use client.recall(query).";

type Submission = Omit<Options<typeof SUBMIT>, "correlationId"> & { correlationId?: string };
type Store<Raw, T> = Call<
  typeof ASSERT,
  ["subject", "predicate", "value"],
  T,
  Options<typeof ASSERT> & Raw
>;

function submit(caller: Caller, fields: Fields): Promise<IntakeResult> {
  // A repeat under the caller's own key must be the same request.
  const correlationId = fields.correlationId ?? fields.idempotencyKey ?? randomId();
  return caller.send(SUBMIT, { ...fields, correlationId });
}

async function store(caller: Caller, { raw, ...fields }: Fields) {
  if (raw) return caller.send(ASSERT, fields);
  const { signal, timeoutMs, idempotencyKey, agentId, ...candidate } = fields;
  const defaultAgent = (agentId ?? caller.scope.agentScope) === undefined || undefined;
  const options = { signal, timeoutMs, idempotencyKey, agentId, defaultAgent };
  return (await submit(caller, { ...options, candidates: [candidate] })).items[0];
}

export const intake = (caller: Caller) => ({
  /** Judge candidates, each with the fields of `assertions.create`. */
  submit: gathering(SUBMIT, ["candidates"], (fields) => submit(caller, fields)) as Call<
    typeof SUBMIT,
    ["candidates"],
    IntakeResult,
    Submission
  >,
  /** List the conflicts and requests for clarification that still wait. */
  pending: caller.list("GET /v1/intake/pending", "agentId"),
  /** Read an item. */
  get: caller.call("GET /v1/intake/{id}"),
  /** List the items, whatever became of them. */
  list: caller.list("GET /v1/intake"),
  /** Settle a conflict: keep what is believed, replace it from now on, or correct it. */
  resolve: caller.call("POST /v1/intake/{id}/resolve", "action"),
  /** Take an item off the pending list. It can still be resolved. */
  acknowledge: caller.call("POST /v1/intake/{id}/acknowledge"),
  /** Take all of an agent's items off the pending list. */
  acknowledgeAll: caller.call("POST /v1/intake/acknowledge-all", "agentId"),
  /** Count what became of an agent's candidates. */
  stats: caller.call("GET /v1/intake/stats", "agentId"),
});

export const extractors = (caller: Caller) => ({
  /** Count what each model proposed, and what became of it. */
  list: caller.list("GET /v1/extractors"),
});

/** Several words or a question, without a subject's prefix such as `person:`. */
function isQuery(text: string): boolean {
  return /\S\s+\S|[?\uff1f]$/.test(text) && !/^[\p{L}\p{N}_-]+:\S/u.test(text);
}

export function memory(caller: Caller) {
  const { query, retract } = assertions(caller);
  return {
    /** Submit one candidate to intake, and give its item. With `raw`, assert it directly. */
    store: gathering(ASSERT, ["subject", "predicate", "value"], (fields) =>
      store(caller, fields),
    ) as Store<{ raw: true }, Belief> & Store<{ raw?: false }, IntakeItem>,
    /** List the beliefs that hold about a subject. To search by words, use `client.recall`. */
    recall: gathering("GET /v1/assertions", ["subject"], async (fields) => {
      const found = await query(fields as { subject: string });
      if (!found.length && isQuery(String(fields.subject))) console.warn(NOT_A_SEARCH);
      return found;
    }) as typeof query,
    /** Forget a belief as `client.forget` does, and give the belief. */
    forget: gathering(RETRACT, [], (fields, id) =>
      caller.send(RETRACT, { ...fields, withTurns: fields.withTurns ?? true }, id),
    ) as typeof retract,
  };
}
