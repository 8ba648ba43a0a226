import type { Bucket, Draft, Drafts } from "./types";

export async function publish(draft: Draft, bucket: Bucket, drafts: Drafts): Promise<void> {
  for (const attachment of draft.attachments) {
    await bucket.put(`${draft.id}/${attachment.id}`, attachment.bytes);
  }
  await drafts.remove(draft.id);
}
