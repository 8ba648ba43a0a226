import { memberCard } from "./card";
import type { Member } from "./member";

export function showPopover(element: HTMLElement, member: Member): void {
  element.innerHTML = memberCard(member).markup;
  element.hidden = false;
}
