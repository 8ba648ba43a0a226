import { escapeHtml } from "./escape";

export interface Recipe {
  id: number;
  title: string;
}

export function renderResults(query: string, recipes: Recipe[]): string {
  if (recipes.length === 0) {
    return `<p>Nothing matches <em>${query}</em>. Try fewer words.</p>`;
  }
  const heading = `<h2>${recipes.length} found for <em>${escapeHtml(query)}</em></h2>`;
  const items = recipes.map((recipe) => `<li><a href="/recipes/${recipe.id}">${escapeHtml(recipe.title)}</a></li>`);
  return `${heading}<ul>${items.join("")}</ul>`;
}
