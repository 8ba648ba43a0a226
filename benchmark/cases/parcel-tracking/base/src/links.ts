import type { Parcel } from "./parcel";

export function trackingLink(parcel: Parcel): string {
  if (!("tracking" in parcel)) {
    throw new Error("the parcel has no tracking code");
  }
  return `https://track.example.com/${encodeURIComponent(parcel.tracking.code)}`;
}
