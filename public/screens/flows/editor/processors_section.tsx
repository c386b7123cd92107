import { EuiButton } from '@elastic/eui';
import React, { useState } from 'react';
import type {
  ProcessorSpec,
  ProcessorStep,
  PropertySpec,
  PropertyValue,
} from '../../../../common/processors';
import { Select } from '../../../components/controls';
import {
  asChoices,
  ChoiceField,
  Grid,
  NumberField,
  SwitchField,
  TextField,
} from '../../../components/form/fields';
import type { Part } from '../../../components/form/fields';
import { Cards, Texts } from '../../../components/form/lists';
import { Hint, Row, Section } from '../../../components/layout';
import { Message } from '../../../components/message';
import { own } from '../../../choices';

export function ProcessorsSection({ specs, ...steps }: Part<ProcessorStep[]> & { specs: ProcessorSpec[] }) {
  const [chosen, choose] = useState(specs[0]?.name);
  const specOf = (type: string) => specs.find(({ name }) => name === type);
  return (
    <Section title="Processors">
      <Hint>They change each file on its way, in this order. The source file stays as it is.</Hint>
      <Cards titleOf={({ type }, at) => `Step ${at + 1}: ${type}`} {...steps}>
        {(step) => <StepFields spec={specOf(step.value.type)} {...step} />}
      </Cards>
      <Row>
        <Select
          label="Processor to add"
          value={chosen}
          choices={specs.map(({ name, custom }) => [name, custom ? `${name} (custom)` : name])}
          onChange={choose}
        />
        <EuiButton
          size="s"
          onClick={() => steps.onChange([...steps.value, { type: chosen, properties: {} }])}
        >
          Add processor
        </EuiButton>
        <Hint>{specOf(chosen)?.description}</Hint>
      </Row>
    </Section>
  );
}

function StepFields({ spec, value: step, onChange }: Part<ProcessorStep> & { spec?: ProcessorSpec }) {
  const declared = spec?.properties ?? [];
  const undeclared = Object.keys(step.properties)
    .filter((name) => !declared.some((property) => property.name === name))
    .map((name): PropertySpec => ({ name, type: 'text', description: 'The processor does not declare it.' }));
  function set(name: string, value: PropertyValue | undefined) {
    const { [name]: _old, ...others } = step.properties;
    onChange({ ...step, properties: value === undefined ? others : { ...step.properties, [name]: value } });
  }
  const problem = spec ? spec.problem : 'This server has no such processor.';
  return (
    <>
      {spec?.description && <Hint>{spec.description}</Hint>}
      {problem && <Message tone="warning" title={problem} />}
      <Grid>
        {[...declared, ...undeclared].map((property) => (
          <PropertyField
            key={property.name}
            property={property}
            value={own(step.properties, property.name)}
            onChange={(value) => set(property.name, value)}
          />
        ))}
      </Grid>
    </>
  );
}

/** YAML can hold a value of another type than the declared one. It is shown as what it is. */
function PropertyField({
  property,
  value,
  onChange,
}: Part<PropertyValue | undefined> & { property: PropertySpec }) {
  const { name, type, choices = [], required, description, default: fallback } = property;
  const help = [required && fallback === undefined && 'Required.', description].filter(Boolean).join(' ');
  const field = { label: property.label ?? name, help: help || undefined, onChange };
  const shown = value ?? fallback;

  if (Array.isArray(shown) || type === 'list') {
    return <Texts {...field} noun="entry" value={[shown ?? []].flat().map(String)} />;
  }
  if (type === 'boolean' && (shown === undefined || typeof shown === 'boolean')) {
    return <SwitchField {...field} value={shown} />;
  }
  if (type === 'number' && (value === undefined || typeof value === 'number')) {
    return (
      <NumberField {...field} value={value} unset={typeof fallback === 'number' ? fallback : undefined} />
    );
  }
  if (type === 'choice') {
    const none: Array<[undefined, string]> = required || fallback !== undefined ? [] : [[undefined, 'None']];
    return (
      <ChoiceField<string | undefined>
        {...field}
        choices={[...none, ...asChoices(choices)]}
        value={shown?.toString()}
      />
    );
  }
  return (
    <TextField
      {...field}
      code={type === 'expression'}
      placeholder={fallback?.toString()}
      value={value?.toString()}
    />
  );
}
