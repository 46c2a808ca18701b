/** `client.audit` and `client.keys`. */

import { type Caller, type Options, PAGE_SIZE, totalOf } from "./calls.js";
import { EventStream, type StreamOptions } from "./following.js";
import type { EventLine } from "./generated/replies.js";

export const audit = (caller: Caller) => ({
  /** Read the log's last position, and how far each read model has come. */
  status: caller.call("GET /v1/status"),
  /** List the events after a position, oldest first. */
  async events(options: Options<"GET /v1/events"> = {}): Promise<EventLine[]> {
    const wanted = totalOf(options.limit);
    const found: EventLine[] = [];
    for (;;) {
      const limit = Math.min(wanted - found.length, PAGE_SIZE);
      const after = found.at(-1)?.position ?? options.after;
      const page = await caller.items("GET /v1/events", { ...options, after, limit });
      found.push(...page);
      if (page.length < limit || found.length === wanted) return found;
    }
  },
  /** Follow the log in `for await`, until the loop is left or `signal` aborts. */
  stream: (options: StreamOptions = {}) => new EventStream(caller, options),
  /** Get a signed note that covers the whole log. Keep it, to hold the ledger to it later. */
  checkpoint: caller.call("GET /v1/checkpoint"),
  /** Get the proof that an event is in the log of `size` events; by default, today's. */
  inclusionProof: caller.call("GET /v1/proofs/inclusion", "position"),
  /** Get the proof that the log of `to` events extends that of `from`. */
  consistencyProof: caller.call("GET /v1/proofs/consistency", "from"),
  /** Get a user's, a decision's or a reply's events, as a file's text for `ledger verify`. */
  export: caller.call("GET /v1/exports"),
  /** Get a user's current and past facts, their sources, and the decisions about them. */
  disclosure: caller.call("GET /v1/disclosure", "userId"),
  /** Get the same as one self-contained page, to hand to that user. */
  disclosureHtml: caller.call("GET /v1/disclosure.html", "userId"),
  /** Erase for good a `userId` or their `thread`, a `subject` or an `id`. It needs an admin. */
  erase: caller.call("POST /v1/erasures"),
  /** Start to rebuild a read model from the log. It needs an admin. */
  rebuild: caller.call("POST /v1/projections/{name}/rebuild"),
});

export const keys = (caller: Caller) => ({
  /** Make a key. Only the first reply has the secret: if that was lost, `key` is null. */
  create: caller.call("POST /v1/keys"),
  /** Revoke a key, at once and on every server. */
  revoke: caller.call("POST /v1/keys/{id}/revoke"),
  /** List the keys, revoked ones too. */
  list: caller.list("GET /v1/keys"),
});
