/** One user's context, turns and memory tools, apart from any framework. */

import { Caller } from "./calls.js";
import { callerIn, type LedgerClient } from "./client.js";
import { digestsOf, MOST_DIGESTS } from "./digests.js";
import { ForbiddenError, LedgerError, NotFoundError, ValidationError } from "./errors.js";
import { Notes } from "./evidence.js";
import { RECENT_TURNS } from "./forks.js";
import type { Memory } from "./generated/replies.js";
import { Outbox } from "./outbox.js";
import type { Provenance } from "./outbox-folder.js";
import { type PromptParts, promptPartsOf } from "./prompt-parts.js";
import { randomId } from "./requests.js";
import { mask } from "./secrets.js";
import { refuseUnknown } from "./shapes.js";
import { forgotten, found, remembered } from "./tool-results.js";
import { timeoutOf, within } from "./waiting.js";

export interface MemoryOptions {
  /** Whose memory it is. By default the client's scope. */
  userId?: string | undefined;
  /** The conversation in which the turns are stored. */
  thread?: string | undefined;
  /** Of the context. By default 2,000. */
  maxTokens?: number | undefined;
  /** For each call to the ledger, with its retries. By default 5,000. */
  timeoutMs?: number | undefined;
  /** Throw the ledger's errors. Otherwise `onError` is told, and the agent goes on. */
  strict?: boolean | undefined;
  /** By default a warning on the console. `what` names what the agent goes on without. */
  onError?: ((error: LedgerError, what: string) => void) | undefined;
}

type Signal = AbortSignal | undefined;
/** Without an `id`, it is newly said. */
type Turn = { role: string; content: string; id?: string | undefined } & Provenance;
type Work<T> = (signal: AbortSignal) => Promise<T>;

const OPTIONS = ["userId", "thread", "maxTokens", "timeoutMs", "strict", "onError"];
const HITS = 8;
const QUERY_CHARACTERS = 2000;
// A run makes several calls, and a ledger that is down must not cost each of them the whole wait.
const WARY_MS = 10_000;
const WARY_SHARE = 0.2;

/** Its client is scoped to the user, so no model can reach another's records. */
export class UserMemory {
  readonly #client: LedgerClient;
  readonly #options: MemoryOptions;
  readonly #timeoutMs: number;
  readonly #user: string;
  readonly #outbox: Outbox;
  readonly #toolReads: Notes;
  #waryUntil = 0;
  /** Counts the uses of `forget`. A context from before one is out of date. */
  forgets = 0;

  constructor(client: LedgerClient, options: MemoryOptions) {
    refuseUnknown(options, OPTIONS);
    const userScope = options.userId ?? client.userScope;
    if (!userScope) {
      throw new ValidationError("give the user, or a client scoped to one", { field: "userId" });
    }
    this.#client = client.scoped({ userScope });
    this.#options = { ...options };
    this.#timeoutMs = timeoutOf(options.timeoutMs ?? 5000);
    this.#user = this.#client.userScope ?? userScope;
    const { link, scope } = callerIn(this.#client);
    this.#toolReads = new Notes(link, scope);
    this.#outbox = new Outbox(link);
    this.#outbox.drainInBackground();
  }

  /** The log's position when a tool last gave the model a record. */
  get toolsPosition(): number | undefined {
    return this.#toolReads.position;
  }

  /** `history` has the texts of the turns in the request. The parts say what they lack. */
  async context(said: string, history: readonly string[], stop: Signal): Promise<PromptParts> {
    const isCurrent = await this.#catchUp(stop);
    const without = await digestsOf(asStored(history));
    const asked = { query: queryOf(said), without, maxTokens: this.#options.maxTokens ?? 2000 };
    const context = await this.#attempt("its context", stop, (signal) =>
      this.#client.users.context({ ...asked, signal }),
    );
    return promptPartsOf(context, isCurrent);
  }

  /** What the ledger cannot take now waits on disk. It throws if they are refused, or cannot wait. */
  async add(turns: readonly Turn[], stop: Signal): Promise<void> {
    if (!turns.length) return;
    const messages = turns.map(({ content, id, ...rest }) => ({
      ...rest,
      content: storable(content),
      id: id ?? randomId(),
    }));
    const { thread, strict, onError = warn } = this.#options;
    const scope = { ...callerIn(this.#client).scope, userScope: this.#user };
    const delivery = { id: randomId(), saidAt: Date.now(), ...scope, thread, messages };
    const isBehind = this.#outbox.hasWaiting(this.#user);
    const delay = await this.#outbox.post(
      delivery,
      (work, isKept) => this.#inTime(stop, work, isBehind && isKept),
      !strict,
    );
    if (delay) onError(delay, "storing a turn, which waits on disk");
  }

  /** The end of the thread, oldest first. It takes no signal, as storing a turn depends on it. */
  async recentTurns(): Promise<Memory[]> {
    await this.#catchUp(undefined);
    const read = (signal: AbortSignal) => this.#recentTurns(signal);
    return (await this.#attempt("its thread", undefined, read)) ?? [];
  }

  /** Takes back recent turns that proved not to be the user's, with their facts. */
  async retract(messageIds: readonly string[]): Promise<void> {
    await this.#catchUp(undefined);
    await this.#attempt("retracting a reminder", undefined, async (signal) => {
      for (const { id, messageId } of await this.#recentTurns(signal)) {
        if (messageId && messageIds.includes(messageId)) {
          await this.#client.forget(id, { takeBack: true, signal });
        }
      }
    });
  }

  search(query: string, stop: Signal): Promise<string> {
    const { link, scope, blocks } = callerIn(this.#client);
    const recall = new Caller(link, scope, [...blocks, this.#toolReads]).list("POST /v1/recall");
    return this.#use(stop, async (signal) => found(await recall({ query, limit: HITS, signal })));
  }

  remember(content: string, stop: Signal): Promise<string> {
    const { thread } = this.#options;
    const metadata = thread === undefined ? {} : { made_in_thread: thread };
    return this.#use(stop, async (signal) => {
      const note = await this.#client.memories.create({ content, metadata, signal });
      this.#toolReads.position = Math.max(this.#toolReads.position ?? 0, note.position);
      return remembered(note.id);
    });
  }

  forget(id: string, stop: Signal): Promise<string> {
    this.forgets++;
    return this.#use(stop, async (signal) => {
      try {
        return forgotten((await this.#client.forget(id, { byModel: true, signal })).kept);
      } catch (error) {
        if (!(error instanceof ForbiddenError)) throw error;
        return `Refused: ${error.message}`;
      }
    });
  }

  async #recentTurns(signal: AbortSignal): Promise<Memory[]> {
    const { thread } = this.#options;
    const recent = await this.#client.memories.list({ thread, limit: RECENT_TURNS, signal });
    return recent.filter((turn) => turn.thread === (thread ?? null)).reverse();
  }

  /** A model's own mistake is told to it, however strict the adapter is. */
  async #use(stop: Signal, work: Work<string>): Promise<string> {
    const told = (error: unknown) => {
      if (!(error instanceof ValidationError || error instanceof NotFoundError)) throw error;
      return `Refused: ${error.message}`;
    };
    const answer = await this.#attempt("a memory tool", stop, (signal) => work(signal).catch(told));
    return answer ?? "Memory is unavailable just now.";
  }

  /** False if some of the user's turns still wait. */
  async #catchUp(stop: Signal): Promise<boolean> {
    if (!this.#outbox.hasWaiting(this.#user)) return true;
    const flush = (signal: AbortSignal) => this.#outbox.flush(this.#user, signal).then(() => true);
    return (await this.#attempt("the latest turns", stop, flush, true)) ?? false;
  }

  /** For reads and tools. Unless it is strict, a failure is reported, and the agent goes on. */
  async #attempt<T>(what: string, stop: Signal, work: Work<T>, briefly = false) {
    try {
      return await this.#inTime(stop, work, briefly);
    } catch (error) {
      if (this.#options.strict || !(error instanceof LedgerError)) throw error;
      (this.#options.onError ?? warn)(error, what);
      return undefined;
    }
  }

  async #inTime<T>(stop: Signal, work: Work<T>, briefly: boolean): Promise<T> {
    const isWary = performance.now() < this.#waryUntil;
    const share = (isWary || briefly) && !this.#options.strict ? WARY_SHARE : 1;
    try {
      return await within(this.#timeoutMs * share, stop, work);
    } catch (error) {
      if (error instanceof LedgerError && error.retryable && !isWary) {
        this.#waryUntil = performance.now() + WARY_MS;
      }
      throw error;
    }
  }
}

function warn(error: LedgerError, what: string): void {
  console.warn(`The agent goes on without ${what}: ${error}`);
}

/** The ledger refuses NUL and half of a surrogate pair, which a paste or a cut may leave. */
function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\uFFFD");
}

/** One with a secret comes twice, since the ledger may be set not to mask it. */
function asStored(history: readonly string[]): string[] {
  const texts = history.slice(-MOST_DIGESTS).map(storable);
  return texts.flatMap((text) => [...new Set([text, mask(text)[0]])]);
}

/** Of a long message, the two ends: the question comes before or after what was pasted. */
function queryOf(said: string): string | undefined {
  const half = QUERY_CHARACTERS / 2;
  const query = said.length <= 2 * half ? said : `${said.slice(0, half)} ${said.slice(-half)}`;
  return storable(query).trim() || undefined;
}
