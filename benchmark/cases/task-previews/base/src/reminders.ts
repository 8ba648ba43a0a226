import type { Task } from "./task";
import { truncate } from "./truncate";

export function reminderSubject(task: Task): string {
  return `Due today: ${truncate(task.title, 40)}`;
}
