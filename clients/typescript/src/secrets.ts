/** Finds passwords, keys and card numbers in a text and masks them, exactly as the server does. */

import { CARD, MARK, MOST_PASSES, PATTERNS } from "./generated/secrets.js";

type Span = [start: number, end: number];

const SECRETS = PATTERNS.map((pattern) => new RegExp(pattern, "dgu"));
const CARDS = new RegExp(CARD, "dgu");

/** The text with a mark in place of each secret, and their number. Masking that changes nothing. */
export function mask(text: string): [text: string, count: number] {
  let masked = text;
  let count = 0;
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const found = spans(masked);
    if (found.length === 0) return [masked, count];
    const kept: string[] = [];
    let from = 0;
    for (const [start, end] of found) {
      kept.push(masked.slice(from, start));
      from = end;
    }
    masked = [...kept, masked.slice(from)].join(MARK);
    count += found.length;
  }
  return [MARK, count];
}

function spans(text: string): Span[] {
  const found = [
    ...SECRETS.flatMap((pattern) => groups(text, pattern)),
    ...groups(text, CARDS).filter((span) => passesLuhn(text.slice(...span))),
  ];
  const joined: Span[] = [];
  for (const [start, end] of found.sort((a, b) => a[0] - b[0])) {
    if (text.slice(start, end) === MARK) continue;
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(end, last[1]);
    else joined.push([start, end]);
  }
  return joined;
}

/** Of each match, the one group that took part. */
function groups(text: string, pattern: RegExp): Span[] {
  return [...text.matchAll(pattern)].flatMap(
    (match) => match.indices?.slice(1).filter((span) => span !== undefined) ?? [],
  );
}

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, "")].reverse().map(Number);
  const weighed = digits.map((digit, place) => (place % 2 ? digit * 2 : digit));
  return weighed.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}
