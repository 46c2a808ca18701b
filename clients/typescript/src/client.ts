import { agents } from "./agents.js";
import { audit, keys } from "./audit.js";
import { assertions, predicates, relationships } from "./beliefs.js";
import { Caller, type Options } from "./calls.js";
import type { DecisionBlock as Block } from "./deciding.js";
import { decisions } from "./decisions.js";
import { documents } from "./documents.js";
import { ValidationError } from "./errors.js";
import type { Added } from "./generated/replies.js";
import { holds, retention } from "./holds.js";
import { extractors, intake, memory } from "./intake.js";
import { knowledge, shares } from "./knowledge.js";
import { Link, type LinkOptions } from "./link.js";
import { memories } from "./memories.js";
import { type Messages, messagesOf } from "./messages.js";
import { reminders, users } from "./people.js";
import { narrowed, type Scope } from "./scope.js";
import { refuseUnknown } from "./shapes.js";
import { signals } from "./signals.js";
import { type SubscribeOptions, subscribe, subscriptions } from "./subscriptions.js";
import { webhooks } from "./webhooks.js";

export interface ClientOptions extends LinkOptions, Scope {}

/** What `decisions.decide` gives its function, and then its caller. */
export type DecisionBlock = Block<LedgerClient>;

const SCOPES = ["userScope", "agentScope"];
const OPTIONS = ["endpoint", "apiKey", "fetch", "retry", "timeoutMs", "headers", ...SCOPES];

const callers = new WeakMap<LedgerClient, Caller>();

/** A client of a ledger's server. It holds no connection of its own, and needs no closing. */
export class LedgerClient {
  readonly agents;
  /** An assertion is the act, and a belief is what results. */
  readonly assertions;
  /** The log and its proofs. All but `status` need an auditor or an admin, and no scope. */
  readonly audit;
  readonly decisions;
  /** Long texts, which are stored and recalled as passages. */
  readonly documents;
  readonly extractors;
  readonly holds;
  readonly intake;
  readonly keys;
  readonly knowledge;
  /** Free text that fades unless it is recalled. */
  readonly memories;
  /** Beliefs in three verbs. For free text, see `memories`. */
  readonly memory;
  readonly predicates;
  readonly relationships;
  readonly reminders;
  readonly retention;
  readonly shares;
  readonly signals;
  readonly subscriptions;
  readonly users;
  readonly webhooks;
  /** List a thread's active turns, oldest first. */
  readonly messages;
  /** Search memories and current beliefs, best first. */
  readonly recall;
  /** Replace a fact's value, a memory's text or a relationship's end. */
  readonly correct;
  /** Take a fact, a memory or a relationship out of every later prompt. The log keeps it. */
  readonly forget;
  /** Check that the ledger answers. It needs no key. */
  readonly health;
  /** Check that the ledger reaches its database. It needs no key. */
  readonly ready;
  readonly #caller: Caller;

  constructor(options: ClientOptions = {}) {
    const caller = options instanceof Caller ? (options as Caller) : callerOf(options);
    this.#caller = caller;
    callers.set(this, caller);
    this.agents = agents(caller);
    this.assertions = assertions(caller);
    this.audit = audit(caller);
    this.decisions = decisions(caller, clientOf);
    this.documents = documents(caller);
    this.extractors = extractors(caller);
    this.holds = holds(caller);
    this.intake = intake(caller);
    this.keys = keys(caller);
    this.knowledge = knowledge(caller);
    this.memories = memories(caller);
    this.memory = memory(caller);
    this.predicates = predicates(caller);
    this.relationships = relationships(caller);
    this.reminders = reminders(caller);
    this.retention = retention(caller);
    this.shares = shares(caller);
    this.signals = signals(caller);
    this.subscriptions = subscriptions(caller);
    this.users = users(caller);
    this.webhooks = webhooks(caller);
    this.messages = caller.list("GET /v1/messages", "thread");
    this.recall = caller.list("POST /v1/recall", "query");
    this.correct = caller.call("POST /v1/correct", "id", "value");
    this.forget = caller.call("POST /v1/forget", "id");
    this.health = caller.call("GET /health");
    this.ready = caller.call("GET /ready");
  }

  get userScope(): string | undefined {
    return this.#caller.scope.userScope;
  }

  /** A narrower client, cheap enough to make for each request. It can never widen a scope. */
  scoped(scope: Scope): LedgerClient {
    refuseUnknown(scope, SCOPES);
    // An id that turns out to be undefined must not give a client of the whole tenant.
    if ((scope.userScope ?? scope.agentScope) === undefined) {
      throw new ValidationError("give this or `agentScope`", { field: "userScope" });
    }
    const { link, blocks, scope: wider } = this.#caller;
    return clientOf(new Caller(link, narrowed(wider, scope), blocks));
  }

  /** Store a conversation's turns. Those that its thread already has are skipped. */
  async add(
    messages: Messages,
    options: Omit<Options<"POST /v1/messages">, "messages"> = {},
  ): Promise<Added> {
    return this.#caller.send("POST /v1/messages", { ...options, messages: messagesOf(messages) });
  }

  /**
   * Pass the log's events to `onEvent`, and its erasures to `onErased`, in order.
   *
   * It goes on from `after`, or else from the position that the ledger has under this name. It runs
   * until `signal` aborts, or with `follow: false` until it has caught up, and gives the position
   * reached. If a handler throws, so does this, and the next run begins with that event.
   */
  subscribe(name: string, options: SubscribeOptions): Promise<number> {
    return subscribe(this.#caller, name, options);
  }
}

/** For the adapters. The package does not export it. */
export function callerIn(client: LedgerClient): Caller {
  return callers.get(client) as Caller;
}

function callerOf(options: ClientOptions): Caller {
  if (typeof options !== "object") throw new ValidationError("expected { endpoint, apiKey }");
  refuseUnknown(options, OPTIONS);
  return new Caller(new Link(options), narrowed({}, options), []);
}

/** The constructor's type leaves this way in out, since it is not public. */
function clientOf(caller: Caller): LedgerClient {
  return new LedgerClient(caller as ClientOptions);
}
