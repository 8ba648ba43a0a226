export interface Packing {
  state: "packing";
}

export interface Shipped {
  state: "shipped";
  carrier: string;
  tracking: { code: string };
}

export interface Cancelled {
  state: "cancelled";
  reason: string;
}

export type Parcel = Packing | Shipped | Cancelled;
