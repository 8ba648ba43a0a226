export interface TruncateOptions {
  max: number;
  wholeWords?: boolean;
}

export function truncate(text: string, { max, wholeWords = false }: TruncateOptions): string {
  const characters = Array.from(text);
  if (characters.length <= max) {
    return text;
  }
  const kept = characters.slice(0, max - 1).join("");
  const lastSpace = kept.lastIndexOf(" ");
  return `${wholeWords && lastSpace > 0 ? kept.slice(0, lastSpace) : kept}…`;
}
