/** `client.memories`. */

import { type Call, type Caller, gathering, type Options } from "./calls.js";
import type { Hit } from "./generated/replies.js";

const RECALL = "POST /v1/recall";

export const memories = (caller: Caller) => ({
  /** Record a memory. */
  create: caller.call("POST /v1/memories", "content"),
  /** Another name for `create`. */
  store: caller.call("POST /v1/memories", "content"),
  /** Record memories in order, all or nothing. */
  createMany: caller.list("POST /v1/memories/batch", "items"),
  /** Read a memory, in any status. Reading does not reinforce. */
  get: caller.call("GET /v1/memories/{id}"),
  /** Show a reply, the turn that it answers, and each record that it saw, then and now. */
  replay: caller.call("GET /v1/memories/{id}/replay"),
  /** List the active memories, newest first. */
  list: caller.list("GET /v1/memories"),
  /** Search memories alone, best first. `client.recall` searches beliefs too. */
  retrieve: gathering(RECALL, ["query"], (fields) =>
    caller.items(RECALL, { ...fields, kinds: ["memory"] }),
  ) as Call<typeof RECALL, ["query"], Hit[], Omit<Options<typeof RECALL>, "kinds">>,
  /** Take a memory out of every list and recall. The log keeps it. */
  retract: caller.call("POST /v1/memories/{id}/retract"),
  /** Link two memories, so that recalling one brings up the other. */
  link: caller.call("POST /v1/memories/{id}/links", "to"),
  /** List the memories that are linked to this one. */
  links: caller.list("GET /v1/memories/{id}/links"),
  /** Summarise fading memories, and retract those that have faded away. */
  consolidate: caller.call("POST /v1/consolidate"),
});
