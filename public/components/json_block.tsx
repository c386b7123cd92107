import { EuiCodeBlock } from '@elastic/eui';
import React, { useMemo } from 'react';
import { formatCount, shorten } from '../../common/wording';
import { indent } from '../../common/json_text';
import { Hint } from './layout';

const SHOWN_LENGTH = 500000;

interface JsonBlockProps {
  json: string;
  height?: number;
}

/** With no colours: those of OUI are too faint to read. */
export function JsonBlock({ json, height = 320 }: JsonBlockProps) {
  const text = useMemo(() => indent(json), [json]);
  const whole = text.length <= SHOWN_LENGTH;
  return (
    <div style={{ width: '100%' }}>
      <EuiCodeBlock fontSize="s" paddingSize="s" overflowHeight={height} isCopyable={whole}>
        {shorten(text, SHOWN_LENGTH)}
      </EuiCodeBlock>
      {!whole && <Hint>Only the first {formatCount(SHOWN_LENGTH)} characters are shown.</Hint>}
    </div>
  );
}
