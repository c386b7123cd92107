export {};

declare module './entry' {
  interface ReadSettings {
    /** By address: text or numbers that are read as the type that they are mapped as. */
    asTypes?: Record<string, 'date' | 'number'>;
    /** The keys of the fields that the user left out. */
    excluded?: string[];
  }
}
