/**
 * The outbox's files: one for each delivery, in a folder for each ledger and credential.
 *
 * A file appears whole, by a rename, and never changes, so processes share a folder without a lock.
 * Its name has its user's hash, its place in that user's order, its size and its id.
 */

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Delivery, OpenFolder, OutboxFolder } from "./outbox-folder.js";
import { mask } from "./secrets.js";

const MOST_FILES = 10_000;
const MOST_BYTES = 100 * 2 ** 20;
const REFUSED_LIFE_MS = 7 * 24 * 3600 * 1000;
const NAME = /^[0-9a-f]{16}-\d{20}-\d+-[0-9a-f]+\.\w+$/;
const WAITING = ".json";

export const openFolder: OpenFolder = (identity) =>
  new Folder(join(home(), "outbox", hashOf(identity).slice(0, 32)));

class Folder implements OutboxFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  waiting(user?: string): string[] {
    const queue = user === undefined ? "" : queueOf(user);
    return this.#names()
      .filter((name) => name.startsWith(queue) && name.endsWith(WAITING))
      .sort();
  }

  put(delivery: Delivery): string {
    const messages = delivery.messages.map((turn) => ({ ...turn, content: mask(turn.content)[0] }));
    const data = Buffer.from(JSON.stringify({ ...delivery, messages }));
    const queue = queueOf(delivery.userScope);
    this.#removeOld();
    const names = this.#names();
    let [place, bytes] = [delivery.saidAt, data.length];
    for (const name of names) {
      const [itsQueue, itsPlace, size] = name.split("-");
      bytes += Number(size);
      // After those that wait, even if the clock has stepped back.
      if (itsQueue === queue) place = Math.max(place, Number(itsPlace) + 1);
    }
    if (names.length >= MOST_FILES || bytes > MOST_BYTES) throw new Error("the outbox is full");
    const name = `${queue}-${String(place).padStart(20, "0")}-${data.length}-${delivery.id}${WAITING}`;
    const unfinished = this.#file(name, ".part");
    fs.mkdirSync(this.path, { recursive: true, mode: 0o700 });
    try {
      fs.writeFileSync(unfinished, data, { flag: "wx", mode: 0o600 });
      fs.renameSync(unfinished, this.#file(name));
    } finally {
      fs.rmSync(unfinished, { force: true });
    }
    return name;
  }

  sync(name: string): void {
    // Windows cannot open a folder.
    const folders = process.platform === "win32" ? [] : [this.path, dirname(this.path)];
    unlessGone(() => {
      syncPath(this.#file(name), "r+");
      for (const folder of folders) syncPath(folder, "r");
    });
  }

  read(name: string): Delivery | undefined {
    const text = unlessGone(() => fs.readFileSync(this.#file(name), "utf8"));
    if (text === undefined) return undefined;
    const delivery = quietly(() => JSON.parse(text));
    const isWhole = Array.isArray(delivery?.messages) && Number.isFinite(delivery.saidAt);
    if (!isWhole) throw new Error("the file is damaged");
    return delivery;
  }

  remove(name: string): void {
    // One that stays is sent again, which does no harm.
    for (const suffix of [WAITING, ".failing"]) quietly(() => fs.rmSync(this.#file(name, suffix)));
  }

  setAside(name: string): string {
    const refused = this.#file(name, ".refused");
    quietly(() => {
      fs.utimesSync(this.#file(name), new Date(), new Date());
      fs.renameSync(this.#file(name), refused);
      this.remove(name);
    });
    return refused;
  }

  failingMs(name: string): number {
    const mark = this.#file(name, ".failing");
    quietly(() => fs.writeFileSync(mark, "", { flag: "wx", mode: 0o600 }));
    return ageMsOf(mark);
  }

  /** What was refused, or left by a crash. What waits is never removed for its age. */
  #removeOld(): void {
    for (const name of this.#names()) {
      const path = join(this.path, name);
      if (!name.endsWith(WAITING) && ageMsOf(path) > REFUSED_LIFE_MS) {
        quietly(() => fs.rmSync(path));
      }
    }
  }

  #names(): string[] {
    return (quietly(() => fs.readdirSync(this.path)) ?? []).filter((name) => NAME.test(name));
  }

  #file(name: string, suffix = WAITING): string {
    return join(this.path, name.replace(WAITING, suffix));
  }
}

/** The folder that the `ledger` command uses. */
function home(): string {
  const { LEDGER_HOME, LOCALAPPDATA, XDG_DATA_HOME } = process.env;
  const own = quietly(homedir) ?? "/";
  if (LEDGER_HOME) return resolve(LEDGER_HOME.replace(/^~(?=$|[/\\])/, () => own));
  let data = XDG_DATA_HOME || join(own, ".local/share");
  if (process.platform === "darwin")
    data = XDG_DATA_HOME || join(own, "Library/Application Support");
  if (process.platform === "win32") data = LOCALAPPDATA || join(own, "AppData/Local");
  return join(data, "cognition-ledger");
}

function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function queueOf(user: string): string {
  return hashOf(user).slice(0, 16);
}

function ageMsOf(path: string): number {
  return quietly(() => Date.now() - fs.statSync(path).mtimeMs) ?? 0;
}

function syncPath(path: string, flags: string): void {
  const descriptor = fs.openSync(path, flags);
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function unlessGone<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function quietly<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
