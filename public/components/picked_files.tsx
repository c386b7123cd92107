import { EuiBadge } from '@elastic/eui';
import React from 'react';
import { formatCount } from '../../common/wording';
import { keyOf } from '../draft';
import type { Picked } from '../draft';
import { Hint, Row } from './layout';

const SHOWN = 20;

export type Unpick = (items: Picked[]) => void;

export function PickedFiles({ picked, unpick }: { picked: Picked[]; unpick: Unpick }) {
  return (
    <Row>
      {picked.slice(0, SHOWN).map((item) => (
        <EuiBadge
          key={keyOf(item)}
          color="hollow"
          style={{ margin: 0 }}
          iconType="cross"
          iconSide="right"
          iconOnClick={() => unpick([item])}
          iconOnClickAriaLabel={`Remove ${item.label}`}
        >
          {item.label}
        </EuiBadge>
      ))}
      {picked.length > SHOWN && <Hint>and {formatCount(picked.length - SHOWN)} more</Hint>}
    </Row>
  );
}
