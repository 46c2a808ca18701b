/** The steps that `client.decisions` and a decision block share. */

import type { Caller } from "./calls.js";
import { costsOf, favourActing, targetOf } from "./costs.js";
import type { NewOutcome } from "./generated/inputs.js";
import type { DecisionReceipt, Gives, ReflexPolicy } from "./generated/replies.js";
import type { Link } from "./link.js";
import type { CallOptions, Route, WriteOptions } from "./requests.js";
import { narrowed } from "./scope.js";

// So that a suspension is obeyed within 10 seconds, even if a fetch is slow.
const CACHE_MS = 5000;
const MOST_CACHED = 10_000;

type Cache = Map<string, { askedAt: number; reply: unknown }>;
type Name = string | null | undefined;

const caches = new WeakMap<Link, Cache>();

export type Reporting = Omit<NewOutcome, "decisionId"> & WriteOptions;

export interface Asking extends CallOptions {
  /** The mean accuracy that acting must reach. */
  target?: number | undefined;
  /** With both costs, act if (1 - `low`) * `costOfError` is at most `costOfAsking`. */
  costOfError?: number | undefined;
  costOfAsking?: number | undefined;
  /** How old a cached answer may be. By default 5,000. */
  maxAgeMs?: number | undefined;
}

export async function report(
  caller: Caller,
  decisionId: string,
  { signal, timeoutMs, idempotencyKey, ...outcome }: Reporting,
): Promise<DecisionReceipt> {
  const outcomes = [{ ...outcome, decisionId }];
  return caller.send("POST /v1/decisions", { outcomes, signal, timeoutMs, idempotencyKey });
}

/** The answer, and the version of the reflex policy if that gave it. */
export async function mayAct(
  caller: Caller,
  { question, confidence, agentId }: { question: string; confidence: number; agentId?: Name },
  { costOfError, costOfAsking, ...options }: Asking & { policy?: Name },
): Promise<{ automated: boolean; reflexVersion: string | null }> {
  const costs = costsOf(costOfError, costOfAsking);
  // The ledger keeps six decimals, and measured on those.
  const kept = Number(confidence.toFixed(6));
  if (!costs) {
    const policy = await cached(caller, "GET /v1/reflex-policy", agentId, options);
    return { automated: allows(policy, question, kept), reflexVersion: policy.version };
  }
  if (!(kept >= 0 && kept <= 1)) return { automated: false, reflexVersion: null };
  const { low } = await cached(caller, "GET /v1/calibration/estimate", agentId, {
    ...options,
    target: options.target ?? targetOf(costs),
    question,
    // No band splits a hundredth, so its confidences share one cached estimate.
    confidence: Math.floor(Math.round(kept * 1e6) / 1e4) / 100,
  });
  return { automated: favourActing(costs, low), reflexVersion: null };
}

/** Measured over all users: one user has few outcomes, and may have reported them. */
async function cached<R extends Route>(
  caller: Caller,
  route: R,
  agentId: Name,
  {
    maxAgeMs = CACHE_MS,
    ...fields
  }: Asking & { policy?: Name; question?: string; confidence?: number },
): Promise<Gives[R]> {
  const { agentScope } = narrowed(caller.scope, { agentScope: agentId ?? undefined });
  const cache: Cache = caches.get(caller.link) ?? new Map();
  caches.set(caller.link, cache);
  const { target, policy, question, confidence } = fields;
  const key = JSON.stringify([agentScope, target, policy, question, confidence]);
  const askedAt = performance.now();
  const known = cache.get(key);
  if (known && askedAt - known.askedAt < maxAgeMs) return known.reply as Gives[R];
  const reply = await caller.sendUnnoted(route, fields, { agentScope });
  if (cache.size >= MOST_CACHED) cache.clear();
  // A slow reply must not take the place of a later one.
  if ((cache.get(key)?.askedAt ?? 0) <= askedAt) cache.set(key, { askedAt, reply });
  return reply;
}

/** Never for a question without a threshold, in a weak band, or outside 0 to 1. */
function allows(policy: ReflexPolicy, question: string, confidence: number): boolean {
  const { threshold, weakBands = [] } = policy.thresholds[question.normalize("NFC")] ?? {};
  const isWeak = weakBands.some(
    ({ lower, upper }) => lower <= confidence && (confidence < upper || upper === 1),
  );
  return typeof threshold === "number" && threshold <= confidence && confidence <= 1 && !isWeak;
}
