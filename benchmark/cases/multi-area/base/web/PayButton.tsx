/** @jsx h */
import { h } from "./jsx";

export interface PayButtonProps {
  price: string;
  /** True from the click until the server answers. */
  pending: boolean;
  onPay: () => void;
}

export function PayButton({ price, pending, onPay }: PayButtonProps) {
  return (
    <button type="button" class="pay" disabled={pending} onClick={onPay}>
      {pending ? "Paying…" : `Pay ${price}`}
    </button>
  );
}
