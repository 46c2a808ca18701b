/** Names the turns that a prompt already has, so that a context can leave them out. */

export const MOST_DIGESTS = 500;

const BLANKS = " \t\r\n";

/** For a context's `without`. Give the turns' texts, oldest first. The last 500 count. */
export async function digestsOf(history: readonly string[]): Promise<string | undefined> {
  return (await Promise.all(history.slice(-MOST_DIGESTS).map(digestOf))).join("-") || undefined;
}

async function digestOf(text: string): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(trimmed(text)));
  return new DataView(hash).getUint32(0).toString(16).padStart(8, "0");
}

/** As the server trims. `trim` takes more, and a pattern is slow on long runs of blanks. */
function trimmed(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && BLANKS.includes(text.charAt(start))) start++;
  while (start < end && BLANKS.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}
