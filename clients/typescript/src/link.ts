/** The way to one server. A client and its scoped copies share it. */

import * as errors from "./errors.js";
import { LedgerError, NetworkError, ServerError, ValidationError } from "./errors.js";
import { ROUTES } from "./generated/shapes.js";
import type { Outgoing } from "./requests.js";
import { msToWait, type Retry, retryOf } from "./retry.js";
import { type Fields, fieldOf, fromWire, isObject } from "./shapes.js";
import { pause, timeoutOf, within } from "./waiting.js";

export interface LinkOptions {
  /** As in `http://127.0.0.1:8420`. By default `LEDGER_URL`. */
  endpoint?: string | URL | undefined;
  /** A key or a JWT. By default `LEDGER_API_KEY`. */
  apiKey?: string | undefined;
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  retry?: Partial<Retry> | undefined;
  /** For each attempt, until the reply's last byte. By default 30,000. */
  timeoutMs?: number | undefined;
  /** Added to every request. */
  headers?: Record<string, string> | undefined;
}

export interface Reply {
  value: unknown;
  /** Of the records that it shows. */
  ids: string[];
  position: number | undefined;
  /** On the ledger's clock, in milliseconds since 1970. */
  time?: number | undefined;
}

const BY_STATUS: Record<number, typeof LedgerError> = {
  400: ValidationError,
  401: errors.AuthenticationError,
  403: errors.ForbiddenError,
  404: errors.NotFoundError,
  409: errors.ConflictError,
  410: errors.ErasedError,
  413: ValidationError,
  422: ValidationError,
  429: errors.RateLimitError,
  503: errors.UnavailableError,
};
// One idempotency key for every call would refuse all but the first.
const RESERVED = {
  "ledger-user": "userScope",
  "ledger-agent": "agentScope",
  "idempotency-key": "a call's idempotencyKey",
};

export class Link {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  readonly #fetch: LinkOptions["fetch"];
  readonly #retry: Retry;
  readonly #timeoutMs: number;

  constructor(options: LinkOptions) {
    this.#url = urlOf(options.endpoint ?? globalThis.process?.env?.LEDGER_URL);
    const key = options.apiKey ?? globalThis.process?.env?.LEDGER_API_KEY;
    this.#headers = headersOf(options.headers ?? {}, key?.trim());
    this.#fetch = options.fetch;
    this.#retry = retryOf(options.retry ?? {});
    this.#timeoutMs = timeoutOf(options.timeoutMs ?? 30_000);
  }

  /** Make what belongs to this ledger and credential alone. A proxy may pick by any header. */
  identified<T>(make: (identity: string) => T): T {
    return make(JSON.stringify([this.#url, this.#headers]));
  }

  /** Every attempt is the same request, with the same idempotency key. */
  async exchange(request: Outgoing): Promise<Reply> {
    const timeoutMs = timeoutOf(request.timeoutMs ?? this.#timeoutMs);
    for (let made = 0; ; made++) {
      try {
        return await within(timeoutMs, request.signal, (signal) => this.#attempt(request, signal));
      } catch (error) {
        const ms = error instanceof LedgerError ? msToWait(this.#retry, error, made) : undefined;
        if (ms === undefined) throw error;
        await pause(ms, request.signal);
      }
    }
  }

  async #attempt(request: Outgoing, signal: AbortSignal): Promise<Reply> {
    const { method, body, path } = request;
    const headers = { ...this.#headers, ...request.headers };
    // A browser's `fetch` refuses to be called as another object's method.
    const send = this.#fetch ?? fetch;
    let response: Response;
    let text: string;
    try {
      // A redirect that was followed could turn a write into a read, which would seem to succeed.
      response = await send(this.#url + path, {
        method,
        headers,
        body,
        signal,
        redirect: "manual",
      });
      // `text()` would drop the byte order mark by which a spreadsheet knows a file's encoding.
      text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(await response.arrayBuffer());
    } catch (cause) {
      const why = cause instanceof Error ? (cause.cause ?? cause) : cause;
      throw new NetworkError(`no reply from ${this.#url} (${why})`, { cause });
    }
    const { takes, gives } = ROUTES[request.route];
    if (!response.ok) throw errorOf(response, objectOf(text) ?? {}, takes);
    return replyOf(response, text, gives);
  }
}

function urlOf(endpoint: string | URL | undefined): string {
  const refusal = (reason: string) => new ValidationError(reason, { field: "endpoint" });
  if (!endpoint) throw refusal("give the server's URL, or set LEDGER_URL");
  const url = URL.canParse(String(endpoint)) ? new URL(endpoint) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw refusal("expected an http or https URL with no password, query or fragment");
  }
  return url.href.replace(/(\/v1)?\/*$/, "");
}

function headersOf(own: Record<string, string>, key: string | undefined): Record<string, string> {
  const headers = new Headers(own);
  for (const [name, option] of Object.entries(RESERVED)) {
    if (headers.has(name)) {
      throw new ValidationError(`give ${option} instead of ${name}`, { field: "headers" });
    }
  }
  if (key) {
    // The runtime's own refusal would quote the secret.
    if (/[^!-~]/.test(key))
      throw new ValidationError("must be printable ASCII", { field: "apiKey" });
    headers.set("authorization", `Bearer ${key}`);
  }
  return Object.fromEntries(headers);
}

function objectOf(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function replyOf({ headers }: Response, text: string, shape: string | null): Reply {
  const at = headers.get("ledger-position");
  const position = at ? Number(at) : undefined;
  const ids: string[] = [];
  if (shape === null) return { value: text, ids, position };
  const body = objectOf(text);
  const time = Date.parse(headers.get("ledger-time") ?? "") || undefined;
  if (body) return { value: fromWire(shape, body, ids), ids, position, time };
  const requestId = headers.get("x-request-id") ?? undefined;
  throw new ServerError("the endpoint's reply is not a ledger's", { requestId });
}

/** The status picks the class, since a proxy's refusal is no problem document. */
function errorOf({ status, headers }: Response, problem: Fields, shape: string): LedgerError {
  const Kind = BY_STATUS[status] ?? (status >= 500 ? ServerError : LedgerError);
  const details = {
    statusCode: status,
    requestId: headers.get("x-request-id") ?? undefined,
    retryAfterMs: retryAfterMsOf(headers.get("retry-after") ?? ""),
  };
  const { detail, code } = problem;
  if (typeof detail !== "string" || typeof code !== "string") {
    return new Kind(
      `the endpoint answered with status ${status}, and gave no ledger's reason`,
      details,
    );
  }
  const [, path, reason = detail] = /^(\S+): (.+)$/s.exec(detail) ?? [];
  return new Kind(reason, { ...details, code, field: path && fieldOf(shape, path) });
}

function retryAfterMsOf(header: string): number | undefined {
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
