export type Send = (body: string, signal: AbortSignal) => Promise<void>;

/** Approximate feature counts, sent from the browser. */
export class Usage {
  constructor(private readonly send: Send) {}

  async record(name: string, fields: Record<string, number> = {}): Promise<void> {
    try {
      await this.send(JSON.stringify({ name, fields }), AbortSignal.timeout(2000));
    } catch (error) {
      console.warn(`usage event ${name} was not sent`, error);
    }
  }
}
