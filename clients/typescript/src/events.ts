/** Events with their bodies parsed and typed. */

import type { EventBodies, EventLine } from "./generated/replies.js";
import { SHAPE_OF_EVENT } from "./generated/shapes.js";
import { fromWire } from "./shapes.js";

type Typed<Absent> = {
  [T in keyof EventBodies]: EventLine & { type: T; data: EventBodies[T] | Absent };
}[keyof EventBodies];

/**
 * An event whose `type` tells what its `data` has. A newer server may send other types, whose
 * `data` has only `id`, `owner` and `actor`.
 */
export type LedgerEvent = Typed<never>;

/** An event as the log has it. If it was erased, its `data` is null. */
export type LoggedEvent = Typed<null>;

/**
 * A `log.erased` event, which says what a copy of the data must drop.
 *
 * The erased ids and names are gone, so it names positions. A record is always erased whole.
 * A row must therefore go if the `record` of the event that it came from is among them.
 */
export type Erased = Extract<LedgerEvent, { type: "log.erased" }> & {
  /** Ranges, each with its first and last position, in order. */
  positions: Array<[number, number]>;
  reference: string | null;
  /** Whether the record, or the event at this position, was erased. */
  covers(record: number): boolean;
};

export function typed(line: EventLine): LoggedEvent {
  const shape = SHAPE_OF_EVENT[line.type] ?? "EventBody";
  const data = line.body === null ? null : fromWire(shape, JSON.parse(line.body), []);
  return { ...line, data } as LoggedEvent;
}

export function erasedOf(event: Extract<LedgerEvent, { type: "log.erased" }>): Erased {
  const { positions, reference } = event.data;
  const covers = (record: number) => {
    let [low, high] = [0, positions.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const [first, last] = positions[middle] as [number, number];
      if (record < first) high = middle;
      else if (record > last) low = middle + 1;
      else return true;
    }
    return false;
  };
  return { ...event, positions, reference, covers };
}
