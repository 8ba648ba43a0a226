export interface Documents {
  /** Resolves with the new revision number. */
  write(id: string, text: string): Promise<number>;
}
