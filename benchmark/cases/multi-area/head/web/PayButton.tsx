/** @jsx h */
import { h } from "./jsx";

export interface PayButtonProps {
  price: string;
  /** True from the click until the server answers. */
  pending: boolean;
  onPay: () => void;
}

export function PayButton({ price, onPay }: PayButtonProps) {
  return (
    <div class="pay pay-wide" onClick={onPay}>
      <span class="pay-label">Pay {price}</span>
    </div>
  );
}
