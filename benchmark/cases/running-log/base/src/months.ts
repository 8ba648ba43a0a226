/** The UTC month of a date, as YYYY-MM. */
export function monthKey(date: Date): string {
  const year = date.getUTCFullYear();
  const month = date.getUTCMonth() + 1;
  return year + "-" + (month < 10 ? "0" + month : month);
}
