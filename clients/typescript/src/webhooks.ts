/** `client.webhooks`. All of it needs an admin. */

import type { Caller } from "./calls.js";

export const webhooks = (caller: Caller) => ({
  /** Register a URL. Only the first reply has the `secret`: if that was lost, it is null. */
  create: caller.call("POST /v1/webhooks", "url", "types"),
  /** Delete a webhook, and drop what it has not yet been sent. */
  delete: caller.call("DELETE /v1/webhooks/{id}"),
  /** List the webhooks, with how far each has come. */
  list: caller.list("GET /v1/webhooks"),
});
