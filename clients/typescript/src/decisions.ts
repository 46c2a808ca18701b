/** `client.decisions`. */

import type { Caller, Options } from "./calls.js";
import { type Deciding, DecisionBlock, type Work } from "./deciding.js";
import { UnavailableError, ValidationError } from "./errors.js";
import { CSV_CUT_OFF } from "./generated/constants.js";
import { type Asking, mayAct, type Reporting, report } from "./reporting.js";

export const decisions = <Client>(caller: Caller, clientOf: (caller: Caller) => Client) => ({
  /** Run `work`, then record the decision that it made, with what it read as evidence. */
  async decide(
    question: string,
    ...given: [work: Work<Client>] | [options: Deciding, work: Work<Client>]
  ): Promise<DecisionBlock<Client>> {
    const [options, work] = given.length === 1 ? [{}, given[0]] : given;
    if (typeof work !== "function") {
      throw new ValidationError("the last argument must be the function that makes the decision");
    }
    const block = new DecisionBlock(caller, clientOf, question, options);
    await DecisionBlock.run(block, work);
    return block;
  },
  /** Has this confidence earned acting without asking? The answer is cached for 5 seconds. */
  async mayAct(
    question: string,
    confidence: number,
    options: Asking & { policy?: string | undefined } = {},
  ): Promise<boolean> {
    return (await mayAct(caller, { question, confidence }, options)).automated;
  },
  /** Say whether a decision was `correct`, or what the `actual` answer was. */
  reportOutcome: (id: string, outcome: Reporting) => report(caller, id, outcome),
  /** Record `decisions` and `outcomes`, all or nothing. Ids that are known are skipped. */
  record: caller.call("POST /v1/decisions", "decisions"),
  /** Read a decision, with the verdict that counts. */
  get: caller.call("GET /v1/decisions/{id}"),
  /** List decisions, newest first. */
  list: caller.list("GET /v1/decisions"),
  /** Get the decisions that `list` would, as the text of a file for a spreadsheet. */
  async exportCsv(options: Options<"GET /v1/decisions.csv"> = {}): Promise<string> {
    const sheet = await caller.send("GET /v1/decisions.csv", options);
    if (sheet.endsWith(CSV_CUT_OFF))
      throw new UnavailableError("the export failed midway; try again");
    return sheet;
  },
  /** List outcomes, newest first. */
  outcomes: caller.list("GET /v1/outcomes"),
  /** Show a decision's evidence as it was then, and as it is now. */
  replay: caller.call("GET /v1/decisions/{id}/replay"),
  /** Measure how often decisions were right, against how sure they were. */
  calibration: caller.call("GET /v1/calibration"),
  /** Measure calibration by period, newest first. */
  calibrationSeries: caller.list("GET /v1/calibration/series"),
  /** Estimate the chance that a decision made with this confidence is right. */
  calibrate: caller.call("GET /v1/calibration/estimate", "question", "confidence"),
  /** Fetch each question's threshold, for this client's scope. */
  reflexPolicy: caller.call("GET /v1/reflex-policy"),
});
