/**
 * The outbox keeps turns on disk until the ledger has them, and sends each user's in order.
 *
 * Any number of senders may work at once: each sends a file only after those before it have
 * arrived, and a delivery that is sent twice is stored once.
 */

import { openFolder } from "#disk";
import { ConflictError, ErasedError, LedgerError } from "./errors.js";
import type { Link } from "./link.js";
import type { Delivery, OutboxFolder } from "./outbox-folder.js";
import { requestOf } from "./requests.js";
import { within } from "./waiting.js";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 5000;
// A request keeps the process alive, so one in the background must end soon.
const BACKGROUND_MS = 10_000;
// After the ledger has answered a delivery with 500 for this long, later ones may pass it.
const FAILING_MS = 600_000;
const ABOUT_THE_DELIVERY = [400, 403, 409, 413, 422];
// A proxy answers so while it has no ledger behind it.
const ABOUT_THE_WAY = [404, 408];

/** The folders for which this process has a sender at work in the background. */
const draining = new Set<string>();

/** Runs the sending within its caller's time. */
type Attempt = (work: (signal: AbortSignal) => Promise<void>, isKept: boolean) => Promise<void>;

/** That of one link's ledger and credential. It is cheap to make, and its state is on disk. */
export class Outbox {
  readonly #link: Link;
  readonly #folder: OutboxFolder;

  constructor(link: Link) {
    this.#link = link;
    this.#folder = link.identified(openFolder);
  }

  hasWaiting(user: string): boolean {
    return this.#folder.waiting(user).length > 0;
  }

  /** Send all that waits for this user. Throws the error that stops it. */
  flush(user: string, signal: AbortSignal): Promise<void> {
    return this.#sendAll(this.#folder.waiting(user), signal);
  }

  /**
   * Write a new delivery down, so that no crash can lose it, and send it after its user's earlier
   * ones. Gives the error for which it waits. A `LedgerError` is thrown only if nothing keeps it.
   */
  async post(delivery: Delivery, attempt: Attempt, mayWait: boolean) {
    const earlier = this.#folder.waiting(delivery.userScope);
    // What could never be sent is refused here, while a caller listens.
    requestFor(delivery);
    let name: string | undefined;
    let obstacle: unknown;
    try {
      name = this.#folder.put(delivery);
    } catch (error) {
      obstacle = error;
    }
    try {
      await attempt((signal) => this.#sendAfter(earlier, delivery, signal), name !== undefined);
      if (name) this.#folder.remove(name);
      return undefined;
    } catch (error) {
      const isLedgers = error instanceof LedgerError;
      const isFinal = isLedgers && !(mayWait && mayPass(error));
      if (name && !isFinal) obstacle = this.#obstacleToSync(name);
      if (name && (isFinal || obstacle)) this.#folder.remove(name);
      if (!isLedgers || isFinal) throw error;
      if (!obstacle) return error;
      error.message += `; and the turn cannot wait in ${this.#folder.path}: ${obstacle}`;
      throw error;
    } finally {
      this.drainInBackground();
    }
  }

  /** Go on sending until nothing waits. Its pauses do not keep the process alive. */
  drainInBackground(): void {
    if (draining.has(this.#folder.path) || !this.#folder.waiting().length) return;
    draining.add(this.#folder.path);
    void this.#rounds();
  }

  /** A file that is younger than one pause is left to the call that wrote it. */
  async #rounds(): Promise<void> {
    let ms = FIRST_PAUSE_MS;
    for (let seen = this.#folder.waiting(); seen.length; seen = this.#folder.waiting()) {
      await new Promise((resolve) => setTimeout(resolve, ms).unref());
      ms = Math.min(2 * ms, LONGEST_PAUSE_MS);
      for (const names of queuesOf(seen)) {
        try {
          await within(BACKGROUND_MS, undefined, (signal) => this.#sendAll(names, signal));
        } catch (error) {
          // Other users would fare no better.
          if (error instanceof LedgerError && [0, 401, 429, 503].includes(error.statusCode)) break;
        }
      }
    }
    draining.delete(this.#folder.path);
  }

  async #sendAfter(earlier: string[], delivery: Delivery, signal: AbortSignal): Promise<void> {
    const offsetMs = earlier.length ? await this.#clockOffsetMs(delivery, signal) : undefined;
    await this.#sendAll(earlier, signal, offsetMs);
    await this.#deliver(delivery, signal, offsetMs);
  }

  async #sendAll(names: string[], signal: AbortSignal, knownOffsetMs?: number): Promise<void> {
    let offsetMs = knownOffsetMs;
    for (const name of names) {
      const delivery = this.#read(name);
      if (!delivery) continue;
      offsetMs ??= await this.#clockOffsetMs(delivery, signal);
      try {
        await this.#deliver(delivery, signal, offsetMs);
        this.#folder.remove(name);
      } catch (error) {
        if (!(error instanceof LedgerError)) throw error;
        if (ABOUT_THE_DELIVERY.includes(error.statusCode)) this.#setAside(name, error);
        else if (error.statusCode !== 500 || this.#folder.failingMs(name) < FAILING_MS) throw error;
      }
    }
  }

  /** `offsetMs` is given if it has waited. It is dropped if its user was erased meanwhile. */
  async #deliver(delivery: Delivery, signal: AbortSignal, offsetMs?: number): Promise<void> {
    const saidAt = offsetMs === undefined ? undefined : new Date(delivery.saidAt + offsetMs);
    try {
      await this.#link.exchange({ ...requestFor(delivery, saidAt?.toISOString()), signal });
    } catch (error) {
      // An earlier attempt arrived, with another time or before it was masked.
      const hasArrived = error instanceof ConflictError && error.field === "Idempotency-Key";
      if (!(hasArrived || error instanceof ErasedError)) throw error;
    }
  }

  /**
   * By how much the ledger's clock is ahead of ours, or 0 if they seem to agree. It asks
   * twice, since a ledger that is starting answers slowly, and a slow answer proves little.
   */
  async #clockOffsetMs(delivery: Delivery, signal: AbortSignal): Promise<number> {
    const fields = { thread: "-", limit: 1, signal };
    const request = requestOf("GET /v1/messages", fields, undefined, delivery);
    await this.#link.exchange(request);
    const asked = Date.now();
    const { time } = await this.#link.exchange(request);
    const answered = Date.now();
    if (time === undefined || (asked <= time && time <= answered)) return 0;
    // The least that it can be, so that a turn in doubt counts as before an erasure.
    return time - answered;
  }

  #obstacleToSync(name: string): unknown {
    try {
      return this.#folder.sync(name);
    } catch (error) {
      return error;
    }
  }

  #read(name: string): Delivery | undefined {
    try {
      return this.#folder.read(name);
    } catch (error) {
      this.#setAside(name, error);
      return undefined;
    }
  }

  #setAside(name: string, why: unknown): void {
    const path = this.#folder.setAside(name);
    console.error(`A turn that waited cannot be stored, and is set aside in ${path}: ${why}`);
  }
}

function requestFor(delivery: Delivery, saidAt?: string) {
  const messages = delivery.messages.map((turn) => ({ ...turn, occurredAt: saidAt }));
  const fields = { messages, thread: delivery.thread, idempotencyKey: delivery.id };
  const request = requestOf("POST /v1/messages", fields, undefined, delivery);
  if (saidAt) request.headers["ledger-said-at"] = saidAt;
  return request;
}

function mayPass(error: LedgerError): boolean {
  return error.retryable || ABOUT_THE_WAY.includes(error.statusCode);
}

function queuesOf(names: string[]): string[][] {
  const queues: Record<string, string[]> = {};
  for (const name of names) {
    const queue = name.slice(0, name.indexOf("-"));
    queues[queue] ??= [];
    queues[queue].push(name);
  }
  return Object.values(queues);
}
