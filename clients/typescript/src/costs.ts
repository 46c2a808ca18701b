/** What a mistake and a question to a person cost, and whether acting alone is then worth it. */

import { ValidationError } from "./errors.js";

// Few, because the ledger keeps a drift watch for each target that it is asked about.
const TARGETS = [0.5, 0.8, 0.9, 0.95, 0.99];

export interface Costs {
  error: number;
  asking: number;
}

export function costsOf(costOfError: unknown, costOfAsking: unknown): Costs | undefined {
  if (costOfError == null && costOfAsking == null) return undefined;
  return { error: cost(costOfError, "costOfError"), asking: cost(costOfAsking, "costOfAsking") };
}

export const favourActing = ({ error, asking }: Costs, accuracy: number): boolean =>
  (1 - accuracy) * error <= asking;

/** The lowest usual target at which acting pays, so that a drop below it is noticed. */
export const targetOf = (costs: Costs): number =>
  TARGETS.find((target) => favourActing(costs, target)) ?? Math.max(...TARGETS);

function cost(given: unknown, field: string): number {
  if (given == null) throw new ValidationError("is required with the other cost", { field });
  if (typeof given !== "number" || !Number.isFinite(given) || given < 0) {
    throw new ValidationError("must be a finite number, 0 or more", { field });
  }
  return given;
}
