export interface Attachment {
  id: string;
  bytes: Uint8Array;
}

export interface Draft {
  id: string;
  attachments: Attachment[];
}

export interface Bucket {
  /** Rejects when the upload fails. */
  put(key: string, bytes: Uint8Array): Promise<void>;
}

export interface Drafts {
  remove(id: string): Promise<void>;
}
