import { withDefaults } from "./preferences";
import type { PreferenceStore } from "./store";

export interface Media {
  volume: number;
  playbackRate: number;
  captions: boolean;
}

export function restore(media: Media, store: PreferenceStore): void {
  const preferences = withDefaults(store.read());
  media.volume = preferences.volume;
  media.captions = preferences.captions;
}

export function mute(media: Media, store: PreferenceStore): void {
  media.volume = 0;
  store.update({ volume: 0 });
}
