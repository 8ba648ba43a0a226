import { Cache } from "./cache";
import type { Provider, Units } from "./provider";

export class Forecasts {
  private readonly cache = new Cache<number>(10 * 60 * 1000);

  constructor(private readonly provider: Provider) {}

  temperature(city: string, units: Units): Promise<number> {
    return this.cache.remember(city, () => this.provider.temperature(city, units));
  }
}
