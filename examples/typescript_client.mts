import { HindsightClient } from "@vectorize-io/hindsight-client";

const bank = "my-agent";
const client = new HindsightClient({
  baseUrl: "http://127.0.0.1:8888",
  apiKey: process.env.HINDSIGHT_API_KEY,
});

await client.retain(bank, "Mara runs Node 20 on Debian.");
const { results } = await client.recall(bank, "What does Mara run?");
for (const memory of results) console.log(memory.text);
console.log((await client.reflect(bank, "What does Mara run?")).text);
