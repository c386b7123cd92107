import { EuiIcon, euiPaletteColorBlind } from '@elastic/eui';
import React, { useState } from 'react';
import { ChooseFiles } from '../../components/form/choose_files';
import { Hint, Title } from '../../components/layout';
import { Failure } from '../../components/message';
import { useAction } from '../../hooks/use_action';
import { droppedFiles } from './dropped_files';
import type { Dropped } from './dropped_files';

const [, ACCENT] = euiPaletteColorBlind();

export function DropZone({ onDropped }: { onDropped(dropped: Dropped): void }) {
  const [over, setOver] = useState(false);
  const drop = useAction((transfer: DataTransfer) => droppedFiles(transfer).then(onDropped));
  return (
    <>
      <div
        role="group"
        aria-label="Drop zone"
        style={{
          display: 'grid',
          placeItems: 'center',
          gap: 8,
          padding: 24,
          textAlign: 'center',
          border: `2px dashed ${ACCENT}`,
          borderRadius: 6,
          background: `${ACCENT}${over ? '40' : '0d'}`,
        }}
        onDragOver={(event) => {
          event.preventDefault();
          setOver(true);
        }}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(false);
          void drop.start(event.dataTransfer);
        }}
      >
        <EuiIcon type="importAction" size="xl" color="primary" />
        <Title size="xs">Drop files or a folder here</Title>
        <Hint>Parquet, Avro, Arrow, CSV, TSV, NDJSON, JSON, Excel and zip</Hint>
        <ChooseFiles
          multiple
          label="Files to upload"
          busy={drop.busy}
          onFiles={(files) => onDropped({ files, passedOver: [] })}
        >
          Select files
        </ChooseFiles>
      </div>
      <Failure error={drop.error} title="Nothing was uploaded" />
    </>
  );
}
