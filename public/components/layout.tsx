import { EuiPanel, EuiText, EuiTitle } from '@elastic/eui';
import React from 'react';
import type { CSSProperties, ReactNode } from 'react';

interface Children {
  children?: ReactNode;
}

/** Paths, names and values can be long, with nowhere to break. */
export const BREAK_ANYWHERE: CSSProperties = { overflowWrap: 'anywhere', minWidth: 0 };

/** For a part of the page that can be given the focus, but is no stop for the Tab key. */
export const FOCUS_TARGET = { tabIndex: -1, style: { outline: 'none' } };

export function Stack({ gap = 12, children }: Children & { gap?: number }) {
  return (
    <div style={{ display: 'grid', gridTemplateColumns: '100%', gap, ...BREAK_ANYWHERE }}>{children}</div>
  );
}

export function Row({ children, ...style }: Children & Pick<CSSProperties, 'alignItems' | 'justifyContent'>) {
  return (
    <div style={{ display: 'flex', flexWrap: 'wrap', alignItems: 'center', gap: '8px 12px', ...style }}>
      {children}
    </div>
  );
}

export function Hint({ children }: Children) {
  return (
    <EuiText size="xs" color="subdued">
      {children}
    </EuiText>
  );
}

const HEADINGS = { m: 'h1', s: 'h2', xs: 'h2', xxs: 'h3' } as const;

export function Title({ size, children }: Children & { size: keyof typeof HEADINGS }) {
  const Tag = HEADINGS[size];
  return (
    <EuiTitle size={size}>
      <Tag style={BREAK_ANYWHERE}>{children}</Tag>
    </EuiTitle>
  );
}

export function Section({ title, actions, children }: Children & { title: string; actions?: ReactNode }) {
  return (
    <EuiPanel paddingSize="m" grow={false} role="region" aria-label={title} {...FOCUS_TARGET}>
      <Stack>
        <Row justifyContent="space-between">
          <Title size="xs">{title}</Title>
          {actions && <Row>{actions}</Row>}
        </Row>
        {children}
      </Stack>
    </EuiPanel>
  );
}
