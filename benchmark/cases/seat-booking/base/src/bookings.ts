import type { PriceService } from "./prices";

export interface Booking {
  seat: string;
  customerId: string;
}

export class BoxOffice {
  private readonly bookings = new Map<string, Booking>();

  constructor(private readonly prices: PriceService) {}

  async priceIfFree(seat: string): Promise<number | null> {
    return this.bookings.has(seat) ? null : this.prices.quote(seat);
  }

  async book(seat: string, customerId: string): Promise<Booking | null> {
    if (this.bookings.has(seat)) {
      return null;
    }
    const booking = { seat, customerId };
    this.bookings.set(seat, booking);
    return booking;
  }
}
