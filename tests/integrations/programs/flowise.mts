// Calls the example's three tools as a LangChain agent would.
import assert from "node:assert/strict";
import { client, memoryTools, tools } from "./flowise_tools.mts";

const [bees, cello] = ["Marta Okafor keeps bees in Lisbon.", "Tobias Lindqvist plays the cello."];
const recalled = async (input: Parameters<typeof tools.recall.invoke>[0]): Promise<string[]> =>
  JSON.parse((await tools.recall.invoke(input)) as string).results.map((memory: { text: string }) => memory.text);

assert.deepEqual(
  Object.values(tools).map((tool) => tool.name),
  ["hindsight_retain", "hindsight_recall", "hindsight_reflect"],
);

const bankId = "named";
assert.equal(JSON.parse(await tools.retain.invoke({ bankId, content: bees, tags: ["user:marta"] })).bank_id, bankId);
await tools.retain.invoke({ bankId, content: cello, tags: ["user:tobias"] });
const query = "Who keeps bees, and who plays the cello?";
assert.deepEqual((await recalled({ bankId, query, budget: "high" })).sort(), [bees, cello]);
assert.deepEqual(await recalled({ bankId, query, tags: ["user:tobias"] }), [cello]);
assert.equal((await recalled({ bankId, query, budget: "low", maxTokens: 14 })).length, 1);
assert.ok(!(await recalled({ query })).includes(bees));

const toolCall = { type: "tool_call", id: "1", name: "hindsight_reflect", args: { query: "What does Mara run?" } } as const;
const message = await tools.reflect.invoke(toolCall);
assert.match(JSON.parse(message.content as string).text, /Node 20/);
assert.match(JSON.parse(await tools.reflect.invoke({ bankId, query: "Who keeps bees?", budget: "low" })).text, /Marta/);

const withoutDefault = memoryTools(client);
const noBank = /^Error: no bank was named.*Pass bankId/;
assert.match(await withoutDefault.retain.invoke({ content: bees }), noBank);
assert.match(await withoutDefault.recall.invoke({ query, bankId: "" }), noBank);
assert.match(await withoutDefault.reflect.invoke({ query }), noBank);
await assert.rejects(tools.recall.invoke({ query, budget: "huge" as never }), /budget/);
