import type { BoxOffice } from "./bookings";

export async function postBooking(office: BoxOffice, customerId: string, seat: string) {
  const booking = await office.book(seat, customerId);
  if (booking === null) {
    return { status: 409, body: { error: "That seat is taken." } };
  }
  return { status: 201, body: { seat: booking.seat } };
}
