/** The tab's storage. Where it is full or switched off, what is kept lasts only until the next reload. */
const inMemory = new Map<string, unknown>();

/** `undefined` forgets it. */
export function store<Value>(key: string, value: Value): Value {
  inMemory.set(key, value);
  try {
    sessionStorage.removeItem(`parquetIngest.${key}`);
    if (value !== undefined) sessionStorage.setItem(`parquetIngest.${key}`, JSON.stringify(value));
  } catch {
    // It is in memory.
  }
  return value;
}

export function restore<Value>(key: string): Value | undefined {
  try {
    return (inMemory.get(key) as Value) ?? JSON.parse(sessionStorage.getItem(`parquetIngest.${key}`) ?? '');
  } catch {
    return undefined;
  }
}
