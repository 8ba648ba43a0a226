export type Units = "metric" | "imperial";

export interface Provider {
  temperature(city: string, units: Units): Promise<number>;
}
