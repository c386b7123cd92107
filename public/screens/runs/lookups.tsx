import { EuiButton, EuiLink, EuiText } from '@elastic/eui';
import React, { useState } from 'react';
import type { ReactNode } from 'react';
import { formatCount } from '../../../common/wording';
import { hrefOf } from '../../address';
import { useApi } from '../../api_client';
import { SwitchField, TextBox, type Part } from '../../components/form/fields';
import { Hint, Row, Section } from '../../components/layout';
import { Failure, Message } from '../../components/message';
import { useVerification, Verification } from '../../components/verification';
import { useAction } from '../../hooks/use_action';

export function TraceSection() {
  const api = useApi();
  const [id, setId] = useState('');
  const [index, setIndex] = useState('');
  const trace = useAction(() => api.call('trace', { id, index: index.trim() || undefined }));
  return (
    <Section title="Find a document's file and row">
      <Hint>The index is needed only where ids came from an id column.</Hint>
      <Form action="Find" ready={id !== ''} busy={trace.busy} onSubmit={trace.start}>
        <Box label="Document id" value={id} onChange={setId} />
        <Box label="Its index" value={index} onChange={setIndex} />
      </Form>
      <Failure error={trace.error} title="Could not look for the document" />
      {trace.result?.origins.length === 0 && <Message tone="warning" title="No recorded row has this id" />}
      {trace.result?.origins.map((origin, at) => (
        <EuiText key={at} size="s" role="status">
          Row {formatCount(origin.row)} of <strong>{origin.path}</strong>, loaded into {origin.index} by{' '}
          <EuiLink href={hrefOf('run', { id: origin.run })}>run {origin.run}</EuiLink>
        </EuiText>
      ))}
    </Section>
  );
}

export function VerifySection() {
  const [index, setIndex] = useState('');
  const [values, setValues] = useState(false);
  const verification = useVerification();
  return (
    <Section title="Verify an index">
      <Hint>Looks for every row that any run loaded into it, and names those that are missing.</Hint>
      <Form
        action="Verify"
        ready={index.trim() !== ''}
        busy={verification.busy}
        onSubmit={() => verification.start(index.trim(), values)}
      >
        <Box label="Index to verify" value={index} onChange={setIndex} />
        <SwitchField label="Compare values too" value={values} onChange={(on) => setValues(on === true)} />
      </Form>
      <Verification verification={verification} />
    </Section>
  );
}

interface FormProps {
  action: string;
  ready: boolean;
  busy?: boolean;
  onSubmit(): void;
  children: ReactNode;
}

function Form({ action, ready, busy, onSubmit, children }: FormProps) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      <Row>
        {children}
        <EuiButton size="s" type="submit" isDisabled={!ready} isLoading={busy}>
          {action}
        </EuiButton>
      </Row>
    </form>
  );
}

function Box({ label, ...text }: Part<string> & { label: string }) {
  return (
    <div style={{ flex: '1 1 160px' }}>
      <TextBox aria-label={label} placeholder={label} {...text} />
    </div>
  );
}
