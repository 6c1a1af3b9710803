// BullMQ with priorities, a delay, a retry and a flow. Usage: node job-queue.js [port]
import assert from "node:assert/strict";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";

const options = { connection: { host: "127.0.0.1", port: Number(process.argv[2] ?? 6379) } };
const queue = new Queue("work", options);
const events = new QueueEvents("work", options);
const flows = new FlowProducer(options);
await events.waitUntilReady();

const jobs = [
  await queue.add("delayed", {}, { delay: 300, priority: 3 }),
  await queue.add("routine", {}, { priority: 2 }),
  await queue.add("urgent", {}, { priority: 1 }),
];

const started = [];
async function handle(job) {
  started.push(job.name);
  if (job.name === "flaky" && job.attemptsMade < 2) throw new Error("not yet");
  if (job.name === "total") return Object.values(await job.getChildrenValues()).reduce((a, b) => a + b);
  return job.data.amount;
}
const worker = new Worker("work", handle, options);

await Promise.all(jobs.map((job) => job.waitUntilFinished(events)));
assert.deepEqual(started, ["urgent", "routine", "delayed"]);

const flaky = await queue.add("flaky", { amount: 1 }, { attempts: 3, backoff: 20 });
assert.equal(await flaky.waitUntilFinished(events), 1);
assert.equal(started.filter((name) => name === "flaky").length, 3);

const children = [5, 7].map((amount) => ({ name: "part", queueName: "work", data: { amount } }));
const flow = await flows.add({ name: "total", queueName: "work", children });
assert.equal(await flow.job.waitUntilFinished(events), 12);

await Promise.all([worker, flows, events, queue].map((part) => part.close()));
