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
  media.playbackRate = preferences.speed;
}

export function mute(media: Media, store: PreferenceStore): void {
  media.volume = 0;
  store.update({ volume: 0 });
}

export function setSpeed(media: Media, store: PreferenceStore, speed: 0.5 | 1 | 1.5 | 2): void {
  media.playbackRate = speed;
  store.update({ speed });
}
