import type { Task } from "./task";
import { truncate } from "./truncate";

export function cardText(task: Task): { title: string; preview: string } {
  return { title: task.title, preview: truncate(task.notes, { max: 120, wholeWords: true }) };
}
