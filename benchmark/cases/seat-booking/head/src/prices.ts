export interface PriceService {
  /** Asks the pricing service for a seat's current price, in cents. */
  quote(seat: string): Promise<number>;
}
