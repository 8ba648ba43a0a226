import { escapeHtml } from "./escape";

export interface Recipe {
  id: number;
  title: string;
}

export function renderResults(recipes: Recipe[]): string {
  if (recipes.length === 0) {
    return "<p>No results.</p>";
  }
  const items = recipes.map((recipe) => `<li><a href="/recipes/${recipe.id}">${escapeHtml(recipe.title)}</a></li>`);
  return `<ul>${items.join("")}</ul>`;
}
