// The cluster clients of ioredis and node-redis, and a BullMQ queue, at work until they are sent SIGTERM. They then check
// that nothing was lost or done twice. Usage: node cluster.js [port]
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { Cluster } from "ioredis";
import { createCluster } from "redis";

const port = Number(process.argv[2] ?? 7000);
const tags = ["a", "b", "c", "d"];
let working = true;
process.on("SIGTERM", () => (working = false));

async function count(name, client) {
  for (let n = 1; working; ++n) {
    for (const tag of tags) assert.equal(await client.incr(`{${tag}}${name}`), n);
    await sleep(10);
  }
}

async function queueJobs(tag, connection) {
  const options = { connection, prefix: `{${tag}}` }; // A queue's keys must share a slot.
  const queue = new Queue("work", options);
  const done = [];
  const worker = new Worker("work", async (job) => done.push(job.data.n), options);
  worker.on("error", console.error);
  const added = [];
  while (working) {
    added.push((await queue.add("job", { n: added.length })).data.n);
    await sleep(50);
  }
  while ((await queue.getCompletedCount()) < added.length) await sleep(50);
  assert.deepEqual(done, added);
  await Promise.all([worker.close(), queue.close()]);
}

const ioredis = new Cluster([{ host: "127.0.0.1", port }]);
const nodeRedis = await createCluster({ rootNodes: [{ url: `redis://127.0.0.1:${port}` }] }).connect();
const work = [count("ioredis", ioredis), count("node-redis", nodeRedis), queueJobs("a", ioredis), queueJobs("b", ioredis)];
await Promise.all(work);
await Promise.all([ioredis.quit(), nodeRedis.close()]);
