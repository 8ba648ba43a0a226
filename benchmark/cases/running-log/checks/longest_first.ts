import assert from "node:assert/strict";
import { longestDistances } from "../src/records";

const runs = [800, 5000, 10000].map((metres) => ({ startedAt: new Date(0), metres }));
assert.deepEqual(longestDistances(runs, 3), [10000, 5000, 800]);
