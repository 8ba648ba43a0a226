import type { TileLoader } from "./loader";
import type { Tile } from "./source";

/** The image for each tile, or null where the placeholder should be drawn. */
export async function visibleImages(loader: TileLoader, tiles: Tile[]): Promise<(Blob | null)[]> {
  const results = await Promise.allSettled(tiles.map((tile) => loader.load(tile)));
  return results.map((result) => (result.status === "fulfilled" ? result.value : null));
}
