import { now } from "./clock";

export class Limiter {
  private hits: number[] = [];

  constructor(
    private readonly limit: number,
    private readonly windowMs: number,
  ) {}

  allow(): boolean {
    const time = now();
    this.hits = this.hits.filter((hit) => time - hit < this.windowMs);
    if (this.hits.length >= this.limit) {
      return false;
    }
    this.hits.push(time);
    return true;
  }
}
