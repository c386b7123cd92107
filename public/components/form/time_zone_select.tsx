import React from 'react';
import { Select } from '../controls';

const ZONES = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])];

interface TimeZoneSelectProps {
  zone?: string;
  onZone(zone?: string): void;
  /** The zone that applies when none is chosen here. */
  unset?: string;
  disabled?: boolean;
}

export function TimeZoneSelect({ zone = '', onZone, unset, ...rest }: TimeZoneSelectProps) {
  const none = unset ? `As the others: ${unset}` : 'No zone: searched as UTC';
  return (
    <Select
      {...rest}
      value={zone}
      choices={[['', none], ...ZONES]}
      onChange={(chosen) => onZone(chosen || undefined)}
    />
  );
}
