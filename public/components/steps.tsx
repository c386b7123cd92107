import { EuiIcon, EuiText } from '@elastic/eui';
import React from 'react';
import { Row } from './layout';

const STEPS = ['Pick files', 'Preview and adjust', 'Load and verify'];

/** Where a load stands. `current` counts from 0. */
export function Steps({ current }: { current: number }) {
  return (
    <ol aria-label="Steps" style={{ display: 'flex', flexWrap: 'wrap', gap: 12, marginBottom: 12 }}>
      {STEPS.map((name, at) => (
        <li key={name} aria-current={at === current && 'step'}>
          <Row>
            {at > 0 && <EuiIcon type="arrowRight" size="s" color="subdued" />}
            <EuiText size="s" color={at === current ? 'default' : 'subdued'}>
              <span style={{ fontWeight: at === current ? 700 : undefined }}>
                {at + 1}. {name}
              </span>
            </EuiText>
          </Row>
        </li>
      ))}
    </ol>
  );
}
