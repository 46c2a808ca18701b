/** `client.audit` and `client.keys`. */

import { type Caller, type Options, PAGE_SIZE, totalOf } from "./calls.js";
import { type LoggedEvent, typed } from "./events.js";
import { EventStream, type Filter, filterOf, type StreamOptions } from "./following.js";

type EventsOptions = Omit<Options<"GET /v1/events">, keyof Filter | "subscription"> & Filter;

export const audit = (caller: Caller) => ({
  /** Read the log's last position, and how far each read model and subscription has come. */
  status: caller.call("GET /v1/status"),
  /** List the events after a position, oldest first. No filter hides `log.erased`. */
  async events(options: EventsOptions = {}): Promise<LoggedEvent[]> {
    const wanted = totalOf(options.limit);
    const found: LoggedEvent[] = [];
    for (let { after } = options; ; ) {
      const limit = Math.min(wanted - found.length, PAGE_SIZE);
      const fields = { ...options, ...filterOf(options), after, limit };
      const { items, readTo } = await caller.send("GET /v1/events", fields);
      found.push(...items.map(typed));
      after = readTo;
      if (items.length < limit || found.length === wanted) return found;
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
