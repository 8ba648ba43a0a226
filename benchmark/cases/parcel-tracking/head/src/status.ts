import { trackingLink } from "./links";
import type { Parcel } from "./parcel";

export function statusText(parcel: Parcel): string {
  switch (parcel.state) {
    case "packing":
      return "We are packing your order.";
    case "shipped":
      return `On its way with ${parcel.carrier}: ${trackingLink(parcel)}`;
    case "cancelled":
      return `Cancelled: ${parcel.reason}`;
  }
}
