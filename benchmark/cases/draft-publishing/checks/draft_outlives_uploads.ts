import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { publish } from "../src/publish";

const events: string[] = [];
await publish(
  { id: "d1", attachments: [{ id: "a1", bytes: new Uint8Array(1) }] },
  { put: () => setImmediate().then(() => void events.push("uploaded")) },
  { remove: async () => void events.push("removed") },
);
assert.deepEqual(events, ["uploaded", "removed"]);
