import type { Preferences } from "./preferences";

export interface PreferenceStore {
  read(): Partial<Preferences>;
  update(changes: Partial<Preferences>): void;
}
