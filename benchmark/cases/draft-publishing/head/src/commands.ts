import { publish } from "./publish";
import type { Bucket, Draft, Drafts } from "./types";

export async function publishCommand(draft: Draft, bucket: Bucket, drafts: Drafts): Promise<string> {
  try {
    const count = await publish(draft, bucket, drafts);
    return `Published. Attachments: ${count}.`;
  } catch (error) {
    return `Not published; your draft is kept. ${String(error)}`;
  }
}
