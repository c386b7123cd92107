/** Short ways to write a `ValueType`. */
export const int = (bits, signed = true): any => ({ kind: 'integer', bits, signed });
export const float = (bits): any => ({ kind: 'float', bits });
export const decimal = (precision, scale): any => ({ kind: 'decimal', precision, scale });
export const timestamp = (unit, utc = true): any => ({ kind: 'timestamp', unit, utc });
export const duration = (unit): any => ({ kind: 'duration', unit });
export const list = (element): any => ({ kind: 'list', element });
export const plain = (kind): any => ({ kind });
export const columns = (types) => Object.entries(types).map(([name, type]): any => ({ name, type }));
export const struct = (types): any => ({ kind: 'struct', fields: columns(types) });
export const STRING = plain('string');
