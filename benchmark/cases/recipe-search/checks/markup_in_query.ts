import assert from "node:assert/strict";
import { searchPage } from "../src/search";

const url = new URL("https://example.com/search");
url.searchParams.set("q", "<img src=x onerror=alert(1)>");
assert.doesNotMatch(searchPage(url, []).body, /<img/);
