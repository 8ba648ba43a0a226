import { monthKey } from "./months";
import { longestDistances } from "./records";
import type { Run } from "./run";

/** `month` is the value of an <input type="month">. */
export function monthlySummary(runs: readonly Run[], month: string) {
  const inMonth = runs.filter((run) => monthKey(run.startedAt) === month);
  return {
    month,
    runs: inMonth.length,
    metres: inMonth.reduce((total, run) => total + run.metres, 0),
    longest: longestDistances(inMonth, 3),
  };
}
