import { type Fragment, html } from "./html";
import type { Member } from "./member";

export function memberCard(member: Member): Fragment {
  const bio = member.bio ? html`<p class="bio">${member.bio}</p>` : "";
  const location = member.location ? html`<p class="location" title="${member.location}">${member.location}</p>` : "";
  return html`<article class="card">
    <h3>${member.displayName}</h3>
    ${bio}${location}
  </article>`;
}
