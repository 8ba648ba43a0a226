import assert from "node:assert/strict";
import { PayButton } from "../web/PayButton";

const view = PayButton({ price: "5.00", pending: false, onPay() {} });
assert.ok(view.tag === "button" || ("tabindex" in view.props && "onKeyDown" in view.props), "no keyboard access");
