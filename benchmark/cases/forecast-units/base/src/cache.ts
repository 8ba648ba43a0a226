const MAX_ENTRIES = 1000;

export class Cache<T> {
  private readonly entries = new Map<string, { value: T; expires: number }>();

  constructor(private readonly lifetimeMs: number) {}

  async remember(key: string, load: () => Promise<T>): Promise<T> {
    const entry = this.entries.get(key);
    if (entry && entry.expires > Date.now()) {
      return entry.value;
    }
    const value = await load();
    if (this.entries.size >= MAX_ENTRIES) {
      this.entries.clear();
    }
    this.entries.set(key, { value, expires: Date.now() + this.lifetimeMs });
    return value;
  }
}
