import assert from "node:assert/strict";
import { monthlySummary } from "../src/summary";

const runs = [{ startedAt: new Date("2024-03-15T08:00:00Z"), metres: 5000 }];
assert.equal(monthlySummary(runs, "2024-03").metres, 5000);
