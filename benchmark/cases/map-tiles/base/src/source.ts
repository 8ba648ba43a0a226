export interface Tile {
  zoom: number;
  x: number;
  y: number;
}

export interface TileSource {
  /** Rejects on a network error, or after ten seconds. */
  download(path: string): Promise<Blob>;
}
