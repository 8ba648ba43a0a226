import { type Fragment, html } from "./html";
import type { Member } from "./member";

export function memberCard(member: Member): Fragment {
  return html`<article class="card">
    <h3>${member.displayName}</h3>
  </article>`;
}
