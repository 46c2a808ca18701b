/** `client.documents`. */

import type { Caller } from "./calls.js";

export const documents = (caller: Caller) => ({
  /** Store a document, in place of its owner's document with this key. */
  put: caller.call("PUT /v1/documents/{key}", "text"),
  /** Take a document's passages out of every list and recall. The log keeps them. */
  delete: caller.call("DELETE /v1/documents/{key}"),
  /** List the documents, the last to gain a passage first. */
  list: caller.list("GET /v1/documents"),
});
