/**
 * Following the log. It asks for the events after the last one that it gave, as the server's own
 * stream does, so a lost connection neither skips nor repeats an event.
 */

import { type Caller, PAGE_SIZE } from "./calls.js";
import { LedgerError } from "./errors.js";
import { type LoggedEvent, typed } from "./events.js";
import type { CallOptions } from "./requests.js";
import { refuseUnknown } from "./shapes.js";
import { pause } from "./waiting.js";

const SHORTEST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 500;

export interface Filter {
  /** Names such as `belief.asserted`, or patterns such as `belief.*`. */
  types?: string | readonly string[] | undefined;
  /** Keeps the events of the records that this user owns. */
  userId?: string | undefined;
}

export interface StreamOptions extends CallOptions, Filter {
  after?: number | undefined;
}

export function filterOf({ types, userId }: Filter) {
  return { types: Array.isArray(types) ? types.join(",") : types, userId };
}

/** How a subscription's reading differs from that of a stream. */
export interface Following {
  subscription: string;
  /** False ends it when it has caught up, and at an outage. */
  waits: boolean;
  whenIdle(): Promise<void>;
}

/** Try until it works, waiting out an outage. */
export async function patiently<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof LedgerError && error.retryable)) throw error;
      await pause(error.retryAfterMs || LONGEST_PAUSE_MS, signal);
    }
  }
}

export class EventStream implements AsyncIterable<LoggedEvent> {
  /** How far it has come: the `after` with which to go on another time. */
  position: number;
  readonly #caller: Caller;
  readonly #options: CallOptions;
  readonly #following: Following | undefined;

  constructor(caller: Caller, { after = 0, ...options }: StreamOptions, following?: Following) {
    refuseUnknown(options, ["after", "types", "userId", "signal", "timeoutMs"]);
    this.position = after;
    this.#caller = caller;
    this.#options = { ...options, ...filterOf(options) };
    this.#following = following;
  }

  /** Only a ledger that has answered before is waited for. */
  async *[Symbol.asyncIterator](): AsyncGenerator<LoggedEvent, void, undefined> {
    const { signal } = this.#options;
    const waits = this.#following?.waits ?? true;
    const read = () => {
      const subscription = this.#following?.subscription;
      const fields = { ...this.#options, after: this.position, limit: PAGE_SIZE, subscription };
      return this.#caller.sendUnnoted("GET /v1/events", fields, this.#caller.scope);
    };
    let pauseMs = SHORTEST_PAUSE_MS;
    for (let hasBegun = this.#following !== undefined; ; hasBegun = true) {
      const { items, readTo } = await (hasBegun && waits ? patiently(read, signal) : read());
      for (const line of items) {
        signal?.throwIfAborted();
        this.position = line.position;
        yield typed(line);
      }
      this.position = readTo;
      if (!waits && items.length < PAGE_SIZE) return;
      if (!items.length) {
        await this.#following?.whenIdle();
        await pause(pauseMs, signal);
      }
      pauseMs = items.length ? SHORTEST_PAUSE_MS : Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    }
  }
}
