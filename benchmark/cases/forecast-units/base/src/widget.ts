import type { Forecasts } from "./forecasts";

export async function widgetText(forecasts: Forecasts, query: URLSearchParams): Promise<string> {
  const city = query.get("city") ?? "London";
  return `${await forecasts.temperature(city)} °C`;
}
