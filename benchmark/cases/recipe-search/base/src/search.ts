import { type Recipe, renderResults } from "./results";

export function searchPage(url: URL, recipes: Recipe[]) {
  const query = (url.searchParams.get("q") ?? "").trim();
  const matches = recipes.filter((recipe) => recipe.title.toLowerCase().includes(query.toLowerCase()));
  return { contentType: "text/html; charset=utf-8", body: renderResults(matches) };
}
