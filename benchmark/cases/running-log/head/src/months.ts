/** The UTC month of a date, as YYYY-MM. */
export function monthKey(date: Date): string {
  const month = String(date.getUTCMonth()).padStart(2, "0");
  return `${date.getUTCFullYear()}-${month}`;
}
