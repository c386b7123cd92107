/** NiFi marks most secrets, but not one that was typed into an ordinary property. */
const NAME = 'passw|passphrase|secret|token|credential|authorization|(api|access|account|private).?key';
const SECRET_NAME = new RegExp(NAME, 'i');
const SECRET_VALUES = [
  /^enc\{|^(Bearer|Basic) [\w+/.=-]{8}|PRIVATE KEY-----/,
  // In an address or a connection string.
  /:\/\/[^/@\s:]*:[^/@\s]*@/,
  new RegExp(`(^|[?&;])(sig|pwd|[\\w-]{0,40}(${NAME}|signature)\\w{0,40})=`, 'i'),
  // What an expression compares such an attribute with.
  new RegExp(`\\$\\{\\s*['"]?[\\w.-]{0,80}(${NAME})[\\w.-]{0,80}['"]?\\s*:`, 'i'),
];

export const mayBeSecret = (name: string, value: string) =>
  SECRET_NAME.test(name) || SECRET_VALUES.some((kind) => kind.test(value));

/** Stands for an expression that was not copied. It is not valid, so the flow cannot start without a decision. */
export const WITHHELD = '${withheld()}';
