export interface Member {
  displayName: string;
  bio?: string;
  location?: string;
}
