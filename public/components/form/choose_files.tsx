import { EuiButton } from '@elastic/eui';
import React, { useRef } from 'react';

interface ChooseFilesProps {
  /** Names the hidden input, which does the choosing. */
  label: string;
  multiple?: boolean;
  busy?: boolean;
  onFiles(files: File[]): void;
  children: string;
}

/** A button that opens the browser's dialog for files. */
export function ChooseFiles({ label, multiple, busy, onFiles, children }: ChooseFilesProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <EuiButton size="s" isLoading={busy} onClick={() => input.current?.click()}>
        {children}
      </EuiButton>
      <input
        ref={input}
        type="file"
        multiple={multiple}
        style={{ display: 'none' }}
        aria-label={label}
        onChange={({ target }) => {
          if (target.files?.length) onFiles(Array.from(target.files));
          // Or the same file could not be chosen twice.
          target.value = '';
        }}
      />
    </>
  );
}
