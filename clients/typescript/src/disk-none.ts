import type { OpenFolder } from "./outbox-folder.js";

/** Without a disk nothing can wait, so a turn that cannot be sent is an error. */
export const openFolder: OpenFolder = () => ({
  path: "an outbox",
  waiting: () => [],
  put() {
    throw new Error("this runtime has no disk");
  },
  sync() {},
  read: () => undefined,
  remove() {},
  setAside: (name) => name,
  failingMs: () => 0,
});
