export interface Preferences {
  /** From 0 to 1. */
  volume: number;
  captions: boolean;
  /** From 0.5 to 2. */
  speed: number;
}

const DEFAULTS: Preferences = { volume: 0.8, captions: false, speed: 1 };

export function withDefaults(saved: Partial<Preferences>): Preferences {
  return {
    volume: saved.volume || DEFAULTS.volume,
    captions: saved.captions || DEFAULTS.captions,
    speed: saved.speed || DEFAULTS.speed,
  };
}
