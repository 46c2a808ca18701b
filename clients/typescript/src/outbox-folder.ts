/** What the outbox needs of a disk. `#disk` has one where there is Node, and none elsewhere. */

/** What a model was given for a reply. */
export interface Provenance {
  evidence?: string[] | undefined;
  seenPosition?: number | undefined;
  model?: string | undefined;
}

/** What was said in one step of a conversation. Its fields are the format of the outbox's files. */
export interface Delivery {
  id: string;
  /** Milliseconds since 1970, on this machine's clock. */
  saidAt: number;
  userScope: string;
  agentScope?: string | undefined;
  thread?: string | undefined;
  messages: ({ role: string; content: string; id: string } & Provenance)[];
}

/** Its methods take and give the names of files. A name starts with its user's queue. */
export interface OutboxFolder {
  readonly path: string;
  /** Oldest first, within each user's. */
  waiting(user?: string): string[];
  /** Write it, masked. Throws if the folder is full or cannot be written. */
  put(delivery: Delivery): string;
  /** Make it outlast a power cut. Most files are gone too soon to need that. */
  sync(name: string): void;
  /** Undefined if another process has sent it. Throws if it is damaged. */
  read(name: string): Delivery | undefined;
  remove(name: string): void;
  /** Gives the file's new path. */
  setAside(name: string): string;
  /** Since the first time that any process asked this about the file. */
  failingMs(name: string): number;
}

/** `identity` tells a ledger and credential from all others. Only its hash is kept. */
export type OpenFolder = (identity: string) => OutboxFolder;
