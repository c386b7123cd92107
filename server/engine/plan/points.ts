/** Points that are made of a latitude and a longitude column. */
import type { PlanOptions } from '../../../common/options';
import type { Field } from '../../../common/plan';
import type { Diagnostic } from '../../../common/problem';
import { pathsOf } from './mappings';
import { nameSiblings } from './names';
import { wordsOf } from './strings';
import { originOf, type Target } from './target';

const isNumber = ({ type }: Field) =>
  type.kind === 'string' ? type.numbers : ['integer', 'float', 'decimal'].includes(type.kind);

/** The fields that `options.points` adds beside the top-level `fields`. */
export function planPoints(fields: Field[], { points = {}, mappings = {} }: PlanOptions, target: Target) {
  const mapped = new Map([...pathsOf(mappings), ...pathsOf(target.mappings)]);
  const added: Field[] = [];
  const problems: Diagnostic[] = [];
  for (const [name, { lat, lon }] of Object.entries(points)) {
    const refuse = (why: string) =>
      problems.push({ code: 'invalid_point', message: `The point "${name}" cannot be made. ${why}` });
    const [latitude, longitude] = [lat, lon].map((key) =>
      fields.find((field) => field.key === key && isNumber(field)),
    );
    const mapping = mapped.get(name) ?? { type: 'geo_point' };
    const siblings = [...fields, ...added, { name, include: true }].map((field) => ({
      ...field,
      chosen: field.name,
    }));
    const badName = nameSiblings(siblings, 'root').find(({ problem }) => problem)?.problem;

    if (!latitude || !longitude) refuse(`"${latitude ? lon : lat}" is not a top-level column of numbers.`);
    else if (badName || fields.some(({ key }) => key === name)) refuse(badName ?? 'A column has this name.');
    else if (mapping.type !== 'geo_point') refuse(`It is ${mapping.type} in ${originOf(target)}.`);
    else
      added.push({
        ...{ key: name, column: name, occurrence: 0, name, include: true, mapping, choices: [] },
        type: { kind: 'geometry', lonLat: true, pointsOnly: true },
        reason: `Made of "${lat}" and "${lon}", where both are in range.`,
        point: { latitude, longitude },
      });
  }
  return { added, problems };
}

/** An offer for each pair such as `lat` and `lng`, or `pickup_latitude` and `pickup_longitude`. */
export function pointOffers(fields: Field[], { points = {} }: PlanOptions): Diagnostic[] {
  const named = (axis: RegExp) =>
    fields
      .filter((field) => field.include && isNumber(field))
      .flatMap(({ key }) => {
        const words = wordsOf(key);
        const rest = words.filter((word) => !axis.test(word));
        return rest.length < words.length ? { key, name: [...rest, 'location'].join('_') } : [];
      });
  const longitudes = named(/^(lon|lng|long|longitude)$/);
  return named(/^(lat|latitude)$/).flatMap(({ key: lat, name }) => {
    const lon = longitudes.find((other) => other.name === name)?.key;
    if (lon === undefined || Object.values(points).some((point) => point.lat === lat)) return [];
    const free = fields.some((field) => [field.key, field.name].includes(name)) ? `${name}_point` : name;
    return {
      code: 'point_offer',
      message: `"${lat}" and "${lon}" look like coordinates. Maps and searches by distance need them as one point.`,
      remedies: [
        { label: `Add the point "${free}"`, option: 'points', value: { ...points, [free]: { lat, lon } } },
      ],
    };
  });
}
