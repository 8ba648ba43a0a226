export interface Preferences {
  /** From 0 to 1. */
  volume: number;
  captions: boolean;
}

const DEFAULTS: Preferences = { volume: 0.8, captions: false };

export function withDefaults(saved: Partial<Preferences>): Preferences {
  return { ...DEFAULTS, ...saved };
}
