import type { Documents } from "./documents";
import type { Usage } from "./usage";

export async function save(documents: Documents, usage: Usage, id: string, text: string): Promise<number> {
  const revision = await documents.write(id, text);
  void usage.record("document_saved", { length: text.length });
  return revision;
}
