import type { Tile, TileSource } from "./source";

export class TileLoader {
  constructor(private readonly source: TileSource) {}

  async load({ zoom, x, y }: Tile): Promise<Blob> {
    return this.source.download(`${zoom}/${x}/${y}.png`);
  }
}
