import type { Shipped } from "./parcel";

export function trackingLink(parcel: Shipped): string {
  return `https://track.example.com/${encodeURIComponent(parcel.tracking.code)}`;
}
