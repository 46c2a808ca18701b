/** The decision block. */

import { ambient } from "#ambient";
import { Caller } from "./calls.js";
import { ValidationError } from "./errors.js";
import { Notes } from "./evidence.js";
import { MOST_EVIDENCE } from "./generated/constants.js";
import type { NewDecision } from "./generated/inputs.js";
import type { DecisionReceipt } from "./generated/replies.js";
import { type Asking, mayAct, type Reporting, report } from "./reporting.js";
import { type CallOptions, randomId } from "./requests.js";
import { encoded } from "./scope.js";
import { toWire } from "./shapes.js";

type Noted = "question" | "choice" | "confidence" | "evidence" | "seenPosition" | "reflexVersion";

export type Deciding = Partial<Omit<NewDecision, Noted>> & CallOptions;

export type Work<Client> = (decision: DecisionBlock<Client>) => unknown;

/** Notes what is read until `choose`. Afterwards it is the handle on which to report the outcome. */
export class DecisionBlock<Client> {
  readonly id: string;
  /** Its reads count as evidence in any runtime. In Node, so do those of the block's own client. */
  readonly client: Client;
  readonly #caller: Caller;
  readonly #notes: Notes;
  readonly #cited = new Set<string>();
  readonly #options: CallOptions;
  #fields: Partial<NewDecision> & { question: string };
  #hasEnded = false;

  constructor(
    caller: Caller,
    clientOf: (caller: Caller) => Client,
    question: string,
    { signal, timeoutMs, ...fields }: Deciding,
  ) {
    encoded(question, "question");
    this.id = fields.id ?? randomId();
    this.#fields = { ...fields, question, id: this.id };
    toWire("NewDecision", this.#fields);
    this.#options = { signal, timeoutMs };
    this.#caller = caller;
    this.#notes = new Notes(caller.link, caller.scope);
    this.client = clientOf(new Caller(caller.link, caller.scope, [...caller.blocks, this.#notes]));
  }

  /** A choice is recorded even if acting on it failed. */
  static async run<Client>(block: DecisionBlock<Client>, work: Work<Client>): Promise<void> {
    try {
      await ambient.run([...(ambient.getStore() ?? []), block.#notes], () => work(block));
      block.#chosen();
    } finally {
      block.#hasEnded = true;
      block.#notes.isTaking = false;
      if ("choice" in block.#fields) await block.#record();
    }
  }

  /** The ids that were cited, then those that were read. */
  get evidence(): string[] {
    return [...new Set([...this.#cited, ...this.#notes.ids])];
  }

  /** Add evidence that was not read within the block. */
  cite(...records: (string | { id: string; position?: number })[]): void {
    this.#requireOpen();
    for (const one of records) {
      const { id, position = 0 } = typeof one === "string" ? { id: one } : one;
      encoded(id, "evidence");
      this.#cited.add(id);
      if (this.#notes.position !== undefined) {
        this.#notes.position = Math.max(this.#notes.position, position);
      }
    }
  }

  /** `confidence` is the chance that `choice` is right. Later reads are not evidence. */
  choose(
    choice: unknown,
    confidence: number,
    reasons: Pick<NewDecision, "rationale" | "alternatives"> = {},
  ): void {
    this.#requireOpen();
    // Now, and not when the agent has already acted.
    if (choice === undefined) throw new ValidationError("is required", { field: "choice" });
    if (typeof confidence !== "number" || !(confidence >= 0 && confidence <= 1)) {
      throw new ValidationError("must be a number from 0 to 1", { field: "confidence" });
    }
    // A copy, so that what is recorded is what was chosen.
    const copy = toWire("NewDecision", { ...reasons, choice }).choice;
    this.#fields = { ...this.#fields, ...reasons, choice: copy, confidence };
    this.#notes.isTaking = false;
  }

  /** Has the choice earned acting without asking? The answer is recorded as `automated`. */
  async mayAct(options: Asking = {}): Promise<boolean> {
    this.#requireOpen();
    const confidence = this.#chosen();
    const { agentId, policy: name, question } = this.#fields;
    const asked = { ...this.#options, ...options, policy: name };
    const answer = await mayAct(this.#caller, { question, confidence, agentId }, asked);
    this.#fields = { ...this.#fields, ...answer };
    return answer.automated;
  }

  /** Say whether the choice was `correct`, or what the `actual` answer was. */
  reportOutcome(outcome: Reporting): Promise<DecisionReceipt> {
    return report(this.#caller, this.id, outcome);
  }

  async #record(): Promise<void> {
    const evidence = this.evidence;
    const omitted = evidence.splice(MOST_EVIDENCE).length;
    const decision = { ...this.#fields, evidence, seenPosition: this.#notes.position };
    if (omitted) decision.metadata = { ...decision.metadata, evidence_omitted: omitted };
    await this.#caller.send("POST /v1/decisions", { ...this.#options, decisions: [decision] });
  }

  /** The confidence of the choice. */
  #chosen(): number {
    if (this.#fields.confidence !== undefined) return this.#fields.confidence;
    throw new ValidationError("call `choose` first, within the block", { field: "choice" });
  }

  #requireOpen(): void {
    if (this.#hasEnded) throw new Error("the decision's block has ended");
  }
}
