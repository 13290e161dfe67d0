// The TypeScript client's methods, in Node or in Deno.
import assert from "node:assert/strict";
import process from "node:process";
import { HindsightClient } from "@vectorize-io/hindsight-client";

const [bank, bees, cello] = ["tour", "Marta Okafor keeps bees in Lisbon.", "Tobias Lindqvist plays the cello."];
const baseUrl = process.env.HINDSIGHT_URL!;
const client = new HindsightClient({ baseUrl, apiKey: process.env.HINDSIGHT_API_KEY });

async function eventually(condition: () => Promise<unknown>) {
  const deadline = Date.now() + 120_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, "The condition never held.");
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

assert.equal((await client.getVersion()).api_version, "1.1.0");
await assert.rejects(new HindsightClient({ baseUrl, apiKey: "hsk_wrong" }).recall(bank, "bees"), { statusCode: 401 });

assert.equal((await client.createBank(bank, { name: "Tour" })).name, "Tour");
await client.setMission(bank, "Know the neighbours.");
assert.equal((await client.getBankProfile(bank)).mission, "Know the neighbours.");
await client.updateBankConfig(bank, { retainChunkSize: 2000 });
assert.equal((await client.getBankConfig(bank)).config.retain_chunk_size, 2000);
assert.deepEqual((await client.resetBankConfig(bank)).overrides, {});

await client.retain(bank, bees, { documentId: "visit/1", tags: ["hobby"], timestamp: new Date("2025-05-03") });
assert.ok((await client.retainBatch(bank, [{ content: cello }], { async: true })).operation_id);
const note = new File(["The ferry to Almada leaves at noon."], "note.txt");
assert.equal((await client.retainFiles(bank, [note])).operation_ids.length, 1);
await eventually(async () => (await client.listMemories(bank, { type: "world" })).total === 3);

const found = await client.recall(bank, "Who keeps bees?", { tags: ["hobby"], includeChunks: true, maxTokens: 512 });
const [top] = found.results;
assert.deepEqual([top.text, top.tags, top.mentioned_at?.slice(0, 10)], [bees, ["hobby"], "2025-05-03"]);
assert.equal(found.chunks?.[top.chunk_id!].text, bees);
await assert.rejects(client.recall(bank, "bees", { budget: "huge" as never }), { statusCode: 422, message: /budget/ });
assert.match((await client.reflect(bank, "Who plays the cello?")).text, /Tobias/);

const directive = await client.createDirective(bank, "Tone", "Be brief.");
await client.updateDirective(bank, directive.id, { content: "Be kind." });
assert.equal((await client.getDirective(bank, directive.id)).content, "Be kind.");
await client.deleteDirective(bank, directive.id);
assert.deepEqual((await client.listDirectives(bank)).items, []);

const model = (await client.createMentalModel(bank, "Bees", "Who keeps bees?")).mental_model_id!;
const content = async () => (await client.getMentalModel(bank, model)).content ?? "";
await eventually(async () => (await content()).includes("Marta"));
await client.updateMentalModel(bank, model, { sourceQuery: "Who plays the cello?" });
await client.refreshMentalModel(bank, model);
await eventually(async () => (await content()).includes("Tobias"));
assert.match(JSON.stringify(await client.getMentalModelHistory(bank, model)), /Marta/);
await client.clearMentalModel(bank, model);
assert.doesNotMatch(await content(), /Tobias/);
await client.deleteMentalModel(bank, model);
assert.deepEqual((await client.listMentalModels(bank)).items, []);

await client.updateDocument(bank, "visit/1", { tags: ["farm"] });
const document = await client.getDocument(bank, "visit/1");
assert.deepEqual([document?.original_text, document?.tags], [bees, ["farm"]]);
await client.deleteDocument(bank, "visit/1");
assert.equal((await client.listDocuments(bank)).total, 2);

await client.deleteBank(bank);
await assert.rejects(client.getBankProfile(bank), { statusCode: 404 });
console.log("Toured.");
