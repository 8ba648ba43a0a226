import type { Run } from "./run";

export function longestDistances(runs: readonly Run[], count: number): number[] {
  const distances = runs.map((run) => run.metres);
  distances.sort((a, b) => b - a);
  return distances.slice(0, count);
}
