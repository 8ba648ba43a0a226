import type { Documents } from "./documents";
import { save } from "./save";
import type { Usage } from "./usage";

export async function onSave(documents: Documents, usage: Usage, id: string, text: string): Promise<string> {
  try {
    await save(documents, usage, id, text);
    return "Saved";
  } catch (error) {
    return `Could not save: ${String(error)}`;
  }
}
