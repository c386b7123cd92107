/** What the k-NN plugin means for a plan. */
import type { Json } from '../../../common/plan';
import { elementType, type ValueType } from '../../../common/values';
import { isFloatList } from '../columns/schema';
import { asJson, isOn, type Mapping, type Paths } from './mappings';
import type { Profile } from './profile';

/** `derives`: from version 3 on, an index with `index.knn` has derived source unless it is told not to. */
export type Knn = 'absent' | 'present' | 'derives';

export const DERIVED_SOURCE = 'index.knn.derived_source.enabled';
/** Lists of floats of this length or more are taken for embeddings. */
export const VECTOR_LENGTH = 32;
const MOST_DIMENSIONS = 16_000;
const DOUBLE_DIGITS = 15;

export const hasVectorField = (paths: Paths) => [...paths.values()].some(({ type }) => type === 'knn_vector');

export function isVector({ type, profile }: { type: ValueType; profile: Profile }): boolean {
  return (
    isFloatList(type) &&
    profile.shortestList === profile.longestList &&
    profile.longestList <= MOST_DIMENSIONS
  );
}

/** Lucene's engine is the one that every platform has. */
export const vectorParameters = ({ longestList }: Profile) => ({
  dimension: longestList,
  method: { name: 'hnsw', engine: 'lucene' },
});

/** What a new index needs beside the `settings` of the user and of templates. */
export function vectorSettings(paths: Paths, settings: Json, knn: Knn): Json {
  if (!isOn(settings['index.knn'] ?? hasVectorField(paths))) return {};
  // A request that has the second setting must have the first, even where a template has it too.
  return {
    'index.knn': true,
    ...(knn === 'derives' && !(DERIVED_SOURCE in settings) && { [DERIVED_SOURCE]: false }),
  };
}

/** Such an index stores no vector in `_source`, and writes the rest of it again through doubles. */
export const rewritesSource = (paths: Paths, settings: Json) =>
  isOn(settings[DERIVED_SOURCE]) && hasVectorField(paths);

/** Whether that rewriting can change a value of this type. It passes through the members of maps and structs too. */
export function isAlteredByRewrite(type: ValueType, mapping?: Mapping): boolean {
  const inner = elementType(type);
  if (mapping?.type === 'knn_vector') {
    const { engine = 'faiss', space_type: space = mapping.space_type } = asJson(mapping.method);
    const normalized = engine === 'faiss' && space === 'cosinesimil';
    return normalized || (inner.kind === 'float' && inner.bits === 64);
  }
  if (inner.kind === 'map') return isAlteredByRewrite(inner.value);
  if (inner.kind === 'struct') return inner.fields.some((member) => isAlteredByRewrite(member.type));
  return (
    inner.kind === 'json' || (inner.kind === 'decimal' && inner.scale > 0 && inner.precision > DOUBLE_DIGITS)
  );
}
