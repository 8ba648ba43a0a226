import { now } from "./clock";

const LIFETIME = 7 * 24 * 60 * 60;

export interface Invite {
  email: string;
  expiresAt: number;
}

export function createInvite(email: string): Invite {
  return { email, expiresAt: now() + LIFETIME };
}

export function isOpen(invite: Invite): boolean {
  return now() < invite.expiresAt;
}
