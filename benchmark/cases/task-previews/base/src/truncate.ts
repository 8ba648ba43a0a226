export function truncate(text: string, max: number, wholeWords = false): string {
  const characters = Array.from(text);
  if (characters.length <= max) {
    return text;
  }
  const kept = characters.slice(0, max - 1).join("");
  const lastSpace = kept.lastIndexOf(" ");
  if (wholeWords && lastSpace > 0) {
    return kept.slice(0, lastSpace) + "…";
  }
  return kept + "…";
}
