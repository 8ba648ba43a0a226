import type { Forecasts } from "./forecasts";

export async function widgetText(forecasts: Forecasts, query: URLSearchParams): Promise<string> {
  const city = query.get("city") ?? "London";
  const units = query.get("units") === "imperial" ? "imperial" : "metric";
  const degrees = await forecasts.temperature(city, units);
  return `${degrees} ${units === "imperial" ? "°F" : "°C"}`;
}
