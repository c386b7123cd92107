import { EuiButtonEmpty, EuiPanel, EuiText } from '@elastic/eui';
import React, { useEffect } from 'react';
import type { ReactNode } from 'react';
import { shorten } from '../../../common/wording';
import { Hint, Row, Stack } from '../../components/layout';
import { firstAndMore } from '../../format';

const COVERED = '100px';
const ERROR_CHARACTERS = 160;

interface LoadBarProps {
  errors: string[];
  onShowErrors(): void;
  /** The keys of the columns that will not load. */
  leftOut: string[];
  buttons: ReactNode;
  /** Shown above the rest. */
  children: ReactNode;
}

/** Stays at the foot of the window. It comes first for the keyboard, so that no long list of fields is in the way. */
export function LoadBar({ errors, onShowErrors, leftOut, buttons, children }: LoadBarProps) {
  // Or the Tab key could move the focus to a control behind the bar.
  useEffect(() => {
    const { style } = document.documentElement;
    style.scrollPaddingBottom = COVERED;
    return () => void (style.scrollPaddingBottom = '');
  }, []);
  return (
    <EuiPanel
      paddingSize="s"
      grow={false}
      role="region"
      aria-label="Load bar"
      style={{ order: 1, position: 'sticky', bottom: 0, zIndex: 10, boxShadow: '0 -2px 8px #0003' }}
    >
      <Stack gap={8}>
        {children}
        <Row justifyContent="space-between">
          <div style={{ flex: '1 1 300px', minWidth: 0 }}>
            {errors.length > 0 && (
              <EuiText size="s" color="danger">
                {firstAndMore(shorten(errors[0], ERROR_CHARACTERS), errors.length)}
              </EuiText>
            )}
            <Hint>
              Nothing is written until you load.
              {leftOut.length > 0 && ` Left out: ${shorten(leftOut.join(', '), ERROR_CHARACTERS)}.`}
            </Hint>
          </div>
          <Row>
            {errors.length > 0 && (
              <EuiButtonEmpty size="s" color="danger" onClick={onShowErrors}>
                Go to the error
              </EuiButtonEmpty>
            )}
            {buttons}
          </Row>
        </Row>
      </Stack>
    </EuiPanel>
  );
}
