import { HindsightClient } from "npm:@vectorize-io/hindsight-client@0.9";

const bank = "my-agent";
const client = new HindsightClient({
  baseUrl: "http://127.0.0.1:8888",
  apiKey: Deno.env.get("HINDSIGHT_API_KEY"),
});

await client.retain(bank, "Mara runs Node 20 on Debian.");
const { results } = await client.recall(bank, "What does Mara run?");
for (const memory of results) console.log(memory.text);
console.log((await client.reflect(bank, "What does Mara run?")).text);
