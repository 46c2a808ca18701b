/** `client.holds` and `client.retention`. All of it needs an admin. */

import type { Caller } from "./calls.js";

export const holds = (caller: Caller) => ({
  /** Keep one of `userId`, `subject` and `ids` from erasure, retention and consolidation. */
  create: caller.call("POST /v1/holds", "reference"),
  /** Release a hold, and erase for good the records that its `awaiting_erasure` counts. */
  release: caller.call("DELETE /v1/holds/{id}"),
  /** List the standing holds or, with `released`, the others. */
  list: caller.list("GET /v1/holds"),
});

export const retention = (caller: Caller) => ({
  /** Erase a kind of record for good, so many days after it was recorded. */
  set: caller.call("PUT /v1/retention/rules/{kind}", "days"),
  /** Stop erasing a kind of record. */
  remove: caller.call("DELETE /v1/retention/rules/{kind}"),
  /** Apply the rules now or, with `dryRun`, count what they would erase. */
  run: caller.call("POST /v1/retention/run"),
  /** List the rules. */
  list: caller.list("GET /v1/retention/rules"),
});
