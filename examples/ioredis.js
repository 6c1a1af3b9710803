// Four everyday uses of ioredis. Usage: node ioredis.js [port]
import assert from "node:assert/strict";
import { once } from "node:events";
import Redis from "ioredis";

const redis = new Redis({ host: "127.0.0.1", port: process.argv[2] ?? 6379 });

async function leaderboard() {
  const scores = redis.pipeline();
  for (let player = 0; player < 1000; player++) scores.zadd("scores", player, `player:${player}`);
  await scores.exec();

  await redis.zincrby("scores", 2000, "player:7");
  assert.deepEqual(await redis.zrange("scores", 0, 1, "REV"), ["player:7", "player:999"]);
  assert.equal(await redis.zrevrank("scores", "player:0"), 999);
}

async function consumerGroup() {
  await redis.xgroup("CREATE", "orders", "packers", "$", "MKSTREAM");
  const packer = redis.duplicate();
  const delivery = packer.xreadgroup("GROUP", "packers", "first", "BLOCK", 0, "STREAMS", "orders", ">");
  const id = await redis.xadd("orders", "*", "item", "kettle");
  await delivery;

  // The first packer goes away without acknowledging, and another takes the order over.
  packer.disconnect();
  const [, claimed] = await redis.xautoclaim("orders", "packers", "second", 0, "0");
  assert.deepEqual(claimed, [[id, ["item", "kettle"]]]);
  assert.equal(await redis.xack("orders", "packers", id), 1);
}

async function uniqueVisitors() {
  const visitors = (first, count) => Array.from({ length: count }, (_, i) => `visitor:${first + i}`);
  await redis.pfadd("visits:monday", visitors(0, 6000));
  await redis.pfadd("visits:tuesday", visitors(4000, 6000));
  assert.ok(Math.abs((await redis.pfcount("visits:monday", "visits:tuesday")) - 10000) < 200);
}

async function featureFlags() {
  const listener = redis.duplicate();
  await listener.subscribe("flags:changed");
  const change = once(listener, "message");
  await redis.multi().hset("flags", "dark-mode", "on").publish("flags:changed", "dark-mode").exec();

  const [, flag] = await change;
  assert.equal(await redis.hget("flags", flag), "on");
  listener.disconnect();
}

await leaderboard();
await consumerGroup();
await uniqueVisitors();
await featureFlags();
await redis.quit();
