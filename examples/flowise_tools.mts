import { DynamicStructuredTool } from "@langchain/core/tools";
import { HindsightClient } from "@vectorize-io/hindsight-client";
import { z } from "zod";

const bankId = z.string().optional().describe("The bank, if not the default one.");
const budget = z.enum(["low", "mid", "high"]).default("mid").describe("How hard to search.");
const maxTokens = z.number().int().positive().optional().describe("A limit on the results' size.");
const tags = z.array(z.string()).optional().describe("Labels, such as user:mara.");

export function memoryTools(client: HindsightClient, defaultBank?: string) {
  // The model reads what a tool returns, so it can put a missing bank right.
  async function inBank(named: string | undefined, call: (bank: string) => Promise<unknown>) {
    const bank = named || defaultBank;
    if (!bank) return "Error: no bank was named, and there is no default. Pass bankId.";
    return JSON.stringify(await call(bank));
  }

  return {
    retain: new DynamicStructuredTool({
      name: "hindsight_retain",
      description: "Remember something for later conversations.",
      schema: z.object({ content: z.string(), bankId, tags }),
      func: ({ content, bankId, tags }) =>
        inBank(bankId, (bank) => client.retain(bank, content, { tags })),
    }),
    recall: new DynamicStructuredTool({
      name: "hindsight_recall",
      description: "Find the memories that bear on a question.",
      schema: z.object({ query: z.string(), bankId, budget, maxTokens, tags }),
      func: ({ query, bankId, ...options }) =>
        inBank(bankId, (bank) => client.recall(bank, query, options)),
    }),
    reflect: new DynamicStructuredTool({
      name: "hindsight_reflect",
      description: "Answer a question from what is remembered.",
      schema: z.object({ query: z.string(), bankId, budget }),
      func: ({ query, bankId, budget }) =>
        inBank(bankId, (bank) => client.reflect(bank, query, { budget })),
    }),
  };
}

export const client = new HindsightClient({
  baseUrl: "http://127.0.0.1:8888",
  apiKey: process.env.HINDSIGHT_API_KEY,
});
export const tools = memoryTools(client, "my-agent");

await tools.retain.invoke({ content: "Mara runs Node 20 on Debian." });
console.log(await tools.recall.invoke({ query: "What does Mara run?" }));
