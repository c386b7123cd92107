import { EuiButtonEmpty, EuiButtonIcon, EuiFormErrorText, EuiFormLabel, EuiPanel } from '@elastic/eui';
import React, { useRef, useState } from 'react';
import type { ReactNode } from 'react';
import { Hint, Row, Stack, Title } from '../layout';
import { useFault } from './faults';
import { MONOSPACE, TextBox } from './fields';
import type { Part } from './fields';

/** A list's items, each with a key that follows it as it moves, so that what is typed in it follows too. */
function useItems<Item>({ value, onChange }: Part<Item[]>) {
  const keys = useRef<number[]>([]);
  while (keys.current.length < value.length) keys.current.push(Math.max(-1, ...keys.current) + 1);
  function arrange(order: number[]) {
    keys.current = order.map((from) => keys.current[from]);
    onChange(order.map((from) => value[from]));
  }
  const places = value.map((_, at) => at);
  return value.map((item, at) => ({
    key: keys.current[at],
    part: {
      value: item,
      onChange: (next: Item) => onChange(value.map((old, of) => (of === at ? next : old))),
    },
    remove: () => arrange(places.filter((place) => place !== at)),
    swapWith: (other: number) =>
      arrange(places.map((place) => (place === at ? other : place === other ? at : place))),
  }));
}

export function AddButton({ onClick, children }: { onClick(): void; children: string }) {
  return (
    <div>
      <EuiButtonEmpty size="xs" flush="left" iconType="plusInCircle" onClick={onClick}>
        {children}
      </EuiButtonEmpty>
    </div>
  );
}

const RemoveButton = ({ what, onClick }: { what: string; onClick(): void }) => (
  <EuiButtonIcon iconType="trash" color="danger" aria-label={`Remove ${what}`} onClick={onClick} />
);

interface CardsProps<Item> extends Part<Item[]> {
  titleOf(item: Item, at: number): string;
  children(item: Part<Item>): ReactNode;
}

/** Items in an order that the user sets. */
export function Cards<Item>({ titleOf, children, ...list }: CardsProps<Item>) {
  const items = useItems(list);
  return (
    <>
      {items.map(({ key, part, remove, swapWith }, at) => {
        const title = titleOf(part.value, at);
        const mover = (way: string, iconType: string, to: number) => (
          <EuiButtonIcon
            iconType={iconType}
            aria-label={`Move ${title} ${way}`}
            isDisabled={!(to in items)}
            onClick={() => swapWith(to)}
          />
        );
        return (
          <EuiPanel key={key} paddingSize="m" hasBorder hasShadow={false} role="group" aria-label={title}>
            <Stack>
              <Row justifyContent="space-between">
                <Title size="xxs">{title}</Title>
                <Row>
                  {mover('up', 'sortUp', at - 1)}
                  {mover('down', 'sortDown', at + 1)}
                  <RemoveButton what={title} onClick={remove} />
                </Row>
              </Row>
              {children(part)}
            </Stack>
          </EuiPanel>
        );
      })}
    </>
  );
}

interface ListLabels {
  label: string;
  help?: string;
  /** What one item is called. */
  noun: string;
  placeholder?: string;
}

interface LinesProps<Item> extends ListLabels, Part<Item[]> {
  blank: Item;
  error?: string;
  children(item: Part<Item>, name: string): ReactNode;
}

function Lines<Item>({ label, help, noun, blank, error, children, ...list }: LinesProps<Item>) {
  const items = useItems(list);
  return (
    <div role="group" aria-label={label} style={{ gridColumn: '1 / -1' }}>
      <Stack gap={4}>
        <EuiFormLabel>{label}</EuiFormLabel>
        {help && <Hint>{help}</Hint>}
        {items.map(({ key, part, remove }, at) => (
          <div key={key} style={{ display: 'flex', alignItems: 'center', gap: 8 }}>
            {children(part, `${noun} ${at + 1}`)}
            <RemoveButton what={`${noun} ${at + 1}`} onClick={remove} />
          </div>
        ))}
        {error && <EuiFormErrorText>{error}</EuiFormErrorText>}
        <AddButton onClick={() => list.onChange([...list.value, blank])}>{`Add ${noun}`}</AddButton>
      </Stack>
    </div>
  );
}

export function Texts({ value = [], ...props }: ListLabels & Part<string[] | undefined>) {
  return (
    <Lines {...props} value={value} blank="">
      {(text, name) => (
        <div style={{ flex: 1 }}>
          <TextBox {...text} aria-label={name} style={MONOSPACE} placeholder={props.placeholder} />
        </div>
      )}
    </Lines>
  );
}

/** Names with their values. It holds the lines itself, as two may share a name while one is typed. */
export function Pairs({ value, onChange, ...named }: ListLabels & Part<Record<string, string>>) {
  const [pairs, setPairs] = useState(() => Object.entries(value));
  const filled = (all: typeof pairs) => all.filter(([name, text]) => name || text);
  const names = filled(pairs).map(([name]) => name);
  const repeated = names.find((name, at) => names.indexOf(name) < at);
  useFault(repeated !== undefined);

  function change(next: typeof pairs) {
    setPairs(next);
    onChange(Object.fromEntries(filled(next)));
  }
  return (
    <Lines<[string, string]>
      {...named}
      value={pairs}
      onChange={change}
      blank={['', '']}
      error={repeated === undefined ? undefined : `The name "${repeated}" is given twice.`}
    >
      {({ value: [name, text], onChange: setPair }, line) => (
        <>
          <div style={{ flex: 1 }}>
            <TextBox
              aria-label={`Name of ${line}`}
              placeholder="Name"
              isInvalid={name === repeated}
              value={name}
              onChange={(typed) => setPair([typed, text])}
            />
          </div>
          <div style={{ flex: 2 }}>
            <TextBox
              aria-label={`Value of ${line}`}
              placeholder={named.placeholder ?? 'Value'}
              style={MONOSPACE}
              value={text}
              onChange={(typed) => setPair([name, typed])}
            />
          </div>
        </>
      )}
    </Lines>
  );
}
