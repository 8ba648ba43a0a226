export interface Task {
  title: string;
  notes: string;
}
