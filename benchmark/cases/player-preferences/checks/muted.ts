import assert from "node:assert/strict";
import { restore } from "../src/player";

const media = { volume: 1, playbackRate: 1, captions: false };
restore(media, { read: () => ({ volume: 0 }), update() {} });
assert.equal(media.volume, 0);
