import { useEffect, useRef, useState } from 'react';
import type { Upload } from '../../../common/api';
import { useApi } from '../../api_client';
import { useQuery } from '../../hooks/use_query';
import type { Dropped } from './dropped_files';
import { sendFile } from './send_file';

/** A file that is waiting its turn, being sent, or stopped by `error`. */
export interface Transfer {
  key: string;
  file: File;
  upload?: Upload;
  error?: unknown;
  /** When this attempt got its first answer, and how much the server had then. */
  since?: { at: number; received: number };
}

export type UploadQueue = ReturnType<typeof useUploads>;

/** A queue of files, sent one after another. A finished one leaves the queue. */
export function useUploads(onFinished: (upload: Upload) => void, onRemoved: () => void) {
  const api = useApi();
  const [transfers, setTransfers] = useState<Transfer[]>([]);
  const [passedOver, setPassedOver] = useState<string[]>([]);
  const stored = useQuery('listUploads', {});
  const finishedLast = useRef(false);
  const current = transfers.find(({ error }) => error === undefined);

  const remove = (key: string) => setTransfers((all) => all.filter((transfer) => transfer.key !== key));
  const update = (key: string, change: Partial<Transfer>) =>
    setTransfers((all) =>
      all.map((transfer) => (transfer.key === key ? { ...transfer, ...change } : transfer)),
    );
  function removed() {
    stored.reload();
    onRemoved();
  }
  /** Frees the quota. Should that fail, the server cleans the upload away later. */
  const discard = (id: string) => void api.call('removeUpload', { id }).then(removed, () => {});

  useEffect(() => {
    if (!current) return;
    const { key, file } = current;
    const controller = new AbortController();
    let since: Transfer['since'];
    sendFile(api, file, controller.signal, (upload) => {
      since = since ?? { at: Date.now(), received: upload.received };
      update(key, { upload, since });
    }).then(
      (upload) => {
        finishedLast.current = true;
        onFinished(upload);
        remove(key);
        stored.reload();
      },
      (error: unknown) => {
        if (controller.signal.aborted) return;
        update(key, { error });
        // If there is no room, an upload of another tab may hold it.
        stored.reload();
      },
    );
    return () => controller.abort();
    // eslint-disable-next-line react-hooks/exhaustive-deps -- choosing the file again restarts the transfer, and progress must not
  }, [api, current?.file]);

  return {
    transfers,
    current,
    stored: stored.data?.uploads ?? [],
    reloadStored: stored.reload,
    pick: onFinished,
    passedOver,
    forgetPassedOver: () => setPassedOver([]),
    /** The queue is empty, and not because the user cancelled. */
    allFinished: transfers.length === 0 && finishedLast.current,
    discard,
    add({ files, passedOver: others }: Dropped) {
      setPassedOver(others);
      const added = files.map((file) => ({
        key: JSON.stringify([file.name, file.size, file.lastModified]),
        file,
      }));
      setTransfers((all) => [
        ...new Map([...all, ...added].map((transfer) => [transfer.key, transfer])).values(),
      ]);
    },
    resume: ({ key }: Transfer) => update(key, { error: undefined }),
    cancel({ key, upload }: Transfer) {
      finishedLast.current = false;
      remove(key);
      if (upload) discard(upload.id);
    },
  };
}
