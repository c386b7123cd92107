import { EuiAccordion, EuiText, htmlIdGenerator } from '@elastic/eui';
import React, { useState } from 'react';
import type { ReactNode } from 'react';

interface DisclosureProps {
  title: string;
  initiallyOpen?: boolean;
  children: ReactNode;
}

/** An accordion whose content costs nothing until it is first opened. */
export function Disclosure({ title, initiallyOpen = false, children }: DisclosureProps) {
  const [id] = useState(() => htmlIdGenerator('parquetIngest')());
  const [opened, setOpened] = useState(initiallyOpen);
  return (
    <EuiAccordion
      id={id}
      buttonContent={<EuiText size="s">{title}</EuiText>}
      initialIsOpen={initiallyOpen}
      onToggle={() => setOpened(true)}
      paddingSize="s"
    >
      {opened && children}
    </EuiAccordion>
  );
}
