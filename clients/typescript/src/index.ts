/** The public API, with `cognition-ledger/ai`. */

export { type ClientOptions, type DecisionBlock, LedgerClient } from "./client.js";
export type { Deciding } from "./deciding.js";
export { digestsOf } from "./digests.js";
export * from "./errors.js";
export type { Erased, LedgerEvent, LoggedEvent } from "./events.js";
export type { EventStream } from "./following.js";
export type * as inputs from "./generated/inputs.js";
export type * from "./generated/replies.js";
export type { Messages } from "./messages.js";
export type { CallOptions, WriteOptions } from "./requests.js";
export type { Retry } from "./retry.js";
export type { Scope } from "./scope.js";
export type { SubscribeOptions } from "./subscriptions.js";
