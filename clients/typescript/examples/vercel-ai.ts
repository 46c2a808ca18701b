/**
 * What Maya says on Monday is in the prompt on Friday. The model is scripted; put your own there.
 *
 * With LEDGER_URL and LEDGER_API_KEY set, in the package's folder:
 *   npx tsc && npx tsc -p test && node build/examples/vercel-ai.js
 */

import { generateText, stepCountIs, wrapLanguageModel } from "ai";
import { LedgerClient } from "cognition-ledger";
import { LedgerMemory } from "cognition-ledger/ai";
import { scripted } from "./scripted.js";

const client = new LedgerClient();
const cook = scripted("Noted.", "A soup, with no peanuts.");

async function reply(userId: string, thread: string, prompt: string): Promise<string> {
  const { middleware, tools } = new LedgerMemory(client, { userId, thread });
  const model = wrapLanguageModel({ model: cook, middleware });
  const telemetry = { isEnabled: false };
  return (await generateText({ model, tools, prompt, stopWhen: stepCountIs(5), telemetry })).text;
}

console.log(await reply("maya", "monday", "Peanuts make me ill"));
console.log(await reply("maya", "friday", "What shall I cook? Are peanuts fine?"));
console.log("The model was told:", cook.doGenerateCalls[1]?.prompt.at(-1)?.content);
