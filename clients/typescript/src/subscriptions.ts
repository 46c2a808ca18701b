/** `client.subscriptions` and `client.subscribe`. */

import type { Caller } from "./calls.js";
import { ValidationError } from "./errors.js";
import { type Erased, erasedOf, type LedgerEvent } from "./events.js";
import { EventStream, filterOf, patiently, type StreamOptions } from "./following.js";
import { refuseUnknown } from "./shapes.js";

const SAVE_EVERY_MS = 1000;
const OPTIONS = ["onEvent", "onErased", "types", "userId", "after", "follow"];

export interface SubscribeOptions extends StreamOptions {
  /** Gets each event that passes the filter and has not been erased. It is awaited. */
  onEvent(event: LedgerEvent): unknown;
  /** Gets each erasure, and must drop the rows whose `record` it covers. It is awaited. */
  onErased(erased: Erased): unknown;
  /** Where to start, in place of the position that the ledger has. 0 is the beginning. */
  after?: number | undefined;
  /** False ends the run when it has caught up. */
  follow?: boolean | undefined;
}

export const subscriptions = (caller: Caller) => ({
  /** List them by name. With an erasure's position as `behind`, those yet to pass it. */
  list: caller.list("GET /v1/subscriptions"),
  /** Forget one whose copy of the data is gone. It needs an admin. */
  delete: caller.call("DELETE /v1/subscriptions/{name}"),
});

/** It tells the ledger of an event only after its handler has finished. */
export async function subscribe(
  caller: Caller,
  name: string,
  options: SubscribeOptions,
): Promise<number> {
  refuseUnknown(options ?? {}, [...OPTIONS, "signal", "timeoutMs"]);
  for (const field of ["onEvent", "onErased"] as const) {
    if (typeof options?.[field] !== "function") {
      throw new ValidationError("must be a function", { field });
    }
  }
  const { onEvent, onErased, follow = true, ...reading } = options;
  const { signal, timeoutMs } = reading;
  const start = { ...reading, ...filterOf(reading) };
  let saved = (await caller.send("PUT /v1/subscriptions/{name}", start, name)).position;
  let saveAt = performance.now() + SAVE_EVERY_MS;

  const advance = async (position: number, error?: string) => {
    const fields = { after: saved, position, error, timeoutMs };
    await caller.send("PATCH /v1/subscriptions/{name}", fields, name);
    saved = position;
  };
  const save = async () => {
    const attempt = () => advance(stream.position);
    if (stream.position > saved) await (follow ? patiently(attempt, signal) : attempt());
    saveAt = performance.now() + SAVE_EVERY_MS;
  };
  const following = { subscription: name, waits: follow, whenIdle: save };
  const stream: EventStream = new EventStream(caller, { ...reading, after: saved }, following);

  let hasFailed = false;
  try {
    for await (const logged of stream) {
      if (logged.data === null) continue;
      const event = logged as LedgerEvent;
      try {
        await (event.type === "log.erased" ? onErased(erasedOf(event)) : onEvent(event));
      } catch (error) {
        hasFailed = true;
        // An error's message may quote the event, so only its class is sent.
        const kind = error instanceof Error ? error.constructor.name : "Error";
        await advance(event.position - 1, `${kind} at position ${event.position}`).catch(() => {});
        throw error;
      }
      // Someone may be waiting to hear that an erasure has been passed.
      if (event.type === "log.erased" || performance.now() >= saveAt) await save();
    }
  } catch (error) {
    if (hasFailed || !signal?.aborted || error !== signal.reason) throw error;
  }
  if (stream.position > saved) await advance(stream.position);
  return stream.position;
}
