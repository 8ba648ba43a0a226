import assert from "node:assert/strict";
import { PayButton } from "../web/PayButton";

const view = PayButton({ price: "5.00", pending: true, onPay() {} });
assert.ok(view.props.disabled || !view.props.onClick, "a pending payment can be submitted again");
