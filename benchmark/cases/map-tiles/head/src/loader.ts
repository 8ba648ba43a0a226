import type { Tile, TileSource } from "./source";

export class TileLoader {
  private readonly loading = new Map<string, Promise<Blob>>();

  constructor(private readonly source: TileSource) {}

  async load({ zoom, x, y }: Tile): Promise<Blob> {
    const path = `${zoom}/${x}/${y}.png`;
    let download = this.loading.get(path);
    if (download === undefined) {
      download = this.source.download(path).finally(() => this.loading.delete(path));
      this.loading.set(path, download);
    }
    return download;
  }
}
