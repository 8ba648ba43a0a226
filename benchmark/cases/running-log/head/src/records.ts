import type { Run } from "./run";

export function longestDistances(runs: readonly Run[], count: number): number[] {
  const distances = runs.map((run) => run.metres);
  return distances.sort().reverse().slice(0, count);
}
