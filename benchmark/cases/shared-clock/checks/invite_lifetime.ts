import assert from "node:assert/strict";
import { createInvite, isOpen } from "../src/invites";

const invite = createInvite("guest@example.com");
const anHourLater = Date.now() + 60 * 60 * 1000;
Date.now = () => anHourLater;
assert.ok(isOpen(invite), "the invitation expired within an hour");
