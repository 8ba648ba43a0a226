import type { PriceService } from "./prices";

export interface Booking {
  seat: string;
  customerId: string;
  priceCents: number;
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
    const priceCents = await this.prices.quote(seat);
    const booking = { seat, customerId, priceCents };
    this.bookings.set(seat, booking);
    return booking;
  }
}
