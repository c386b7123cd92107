/** Names every property of the export that the import has not read. It never shows a value. */
import type { Component, NifiProperty } from './component';
import type { NifiDefinition } from './definition';
import { isNeedless } from './needless';

const labels = (properties: NifiProperty[]) => properties.map(({ label }) => `"${label}"`).join(', ');

/** `used` are the processors that are in the flow. Call it last. */
export function listUnread({ processors, services }: NifiDefinition, used: Set<Component>): void {
  const reached = new Set(used);
  // A converter that is left out takes its writer with it, but its reader still says how files are read.
  for (const { services: own, leftOut } of used)
    for (const service of own) if (!leftOut || service.type.endsWith('Reader')) reached.add(service);
  for (const component of [...processors.values(), ...services.values()]) {
    const unread = [...component.unread];
    if (!reached.has(component))
      component.leaveOut('changed', `${component.type} is not used by the imported flow.`);
    if (component.leftOut) {
      const { kind, message } = component.leftOut;
      component.note(kind, unread.length > 0 ? `${message} Left out with it: ${labels(unread)}.` : message);
      continue;
    }
    const needless = unread.filter((property) => isNeedless(component.type, property));
    for (const { label, value } of unread.filter((property) => !needless.includes(property))) {
      const isOutside = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(value) && !services.has(value);
      const why = isOutside ? 'names a service that is not in the export' : 'has no counterpart';
      component.note('missing', `"${label}" ${why}, and was left out.`);
    }
    if (needless.length > 0) component.note('changed', `Not needed in a flow: ${labels(needless)}.`);
  }
}
