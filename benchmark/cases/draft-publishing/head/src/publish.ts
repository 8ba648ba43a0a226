import type { Bucket, Draft, Drafts } from "./types";

export async function publish(draft: Draft, bucket: Bucket, drafts: Drafts): Promise<number> {
  draft.attachments.forEach(async ({ id, bytes }) => {
    await bucket.put(`${draft.id}/${id}`, bytes);
  });
  await drafts.remove(draft.id);
  return draft.attachments.length;
}
