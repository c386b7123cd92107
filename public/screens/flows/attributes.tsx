import { EuiText } from '@elastic/eui';
import React from 'react';
import { Disclosure } from '../../components/disclosure';

export function Attributes({ attributes }: { attributes: Record<string, string> }) {
  return (
    <Disclosure title="Attributes">
      <EuiText size="xs">
        {Object.entries(attributes).map(([name, value]) => (
          <div key={name}>
            <strong>{name}</strong>: {value}
          </div>
        ))}
      </EuiText>
    </Disclosure>
  );
}
