import { publish } from "./publish";
import type { Bucket, Draft, Drafts } from "./types";

export async function publishCommand(draft: Draft, bucket: Bucket, drafts: Drafts): Promise<string> {
  try {
    await publish(draft, bucket, drafts);
    return "Published.";
  } catch (error) {
    return `Not published; your draft is kept. ${String(error)}`;
  }
}
