import { Cache } from "./cache";
import type { Provider } from "./provider";

export class Forecasts {
  private readonly cache = new Cache<number>(10 * 60 * 1000);

  constructor(private readonly provider: Provider) {}

  temperature(city: string): Promise<number> {
    return this.cache.remember(city, () => this.provider.temperature(city, "metric"));
  }
}
