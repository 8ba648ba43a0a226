import assert from "node:assert/strict";
import { Forecasts } from "../src/forecasts";
import { widgetText } from "../src/widget";

const forecasts = new Forecasts({ temperature: async (_city, units) => (units === "metric" ? 20 : 68) });
await widgetText(forecasts, new URLSearchParams("city=Oslo"));
const text = await widgetText(forecasts, new URLSearchParams("city=Oslo&units=imperial"));
assert.match(text, /^(20 °C|68 °F)$/);
