export interface Run {
  startedAt: Date;
  metres: number;
}
