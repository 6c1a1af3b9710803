// node-redis keeps values in the application, and the server says when they go stale.
// Usage: node client-side-cache.js [port]
import assert from "node:assert/strict";
import { once } from "node:events";
import { BasicClientSideCache, createClient } from "redis";

const url = `redis://127.0.0.1:${process.argv[2] ?? 6379}`;
const cache = new BasicClientSideCache({ maxEntries: 1000 });
const reader = await createClient({ url, RESP: 3, clientSideCache: cache }).connect();
const writer = await createClient({ url }).connect();

await writer.set("price", "10");
assert.equal(await reader.get("price"), "10");
assert.equal(await reader.get("price"), "10");
assert.equal(cache.stats().hitCount, 1);

const invalidated = once(cache, "invalidate");
await writer.set("price", "12");
await invalidated;
assert.equal(await reader.get("price"), "12");

await reader.close();
await writer.close();
