import assert from "node:assert/strict";
import { BoxOffice } from "../src/bookings";
import { postBooking } from "../src/routes";

const office = new BoxOffice({ quote: async () => 2500 });
const answers = await Promise.all([postBooking(office, "c1", "A1"), postBooking(office, "c2", "A1")]);
assert.deepEqual(answers.map((answer) => answer.status).sort(), [201, 409]);
