/** Replaces what a property's text refers to: `#{parameter}`, and the name that starts an expression. */
const TOKENS = /(#+)\{([^{}]*)\}|#+|\$\$|\$\{\s*(?:([\w.-]+|'[\w .-]+'|"[\w .-]+")(?=\s*[:}]))?|\\.|['"}]/g;

const escaped = (text: string) => text.replace(/[\\'"]/g, '\\$&');
const unquoted = (name: string) => name.replace(/^(['"])(.*)\1$/, '$2');

/** As an argument in which nothing is evaluated. */
export const inQuotes = (value: string) =>
  `'${value.replace(/[\\']/g, '\\$&').replace(/\$+\{?/g, (run) => (run.endsWith('{') ? run.slice(0, -1) + run : run))}'`;

/** Each gives nothing for a name that stays as it is. */
interface Replacements {
  /** Its value. */
  parameter?(name: string): string | undefined;
  /** What starts the expression in its place, such as `literal('x')`. */
  subject(name: string): string | undefined;
}

/** Within `${…}` a parameter stands for quoted text, and within quotes it is no reference. */
export function replaceReferences(text: string, replacements: Replacements): string {
  let depth = 0;
  let quote = '';
  let subjectAt = -1;
  return text.replace(TOKENS, (token, hashes?: string, parameter = '', name?: string, at = 0) => {
    if (token.startsWith('${')) {
      if (!quote) depth++;
      subjectAt = at + token.length;
      const subject = name && replacements.subject(unquoted(name));
      return subject ? `\${${quote ? escaped(subject) : subject}` : token;
    }
    if (depth > 0 && /^['"]$/.test(token) && (!quote || quote === token)) quote = quote ? '' : token;
    if (quote) return token;
    if (token === '}' && depth > 0) depth--;
    if (!hashes || !replacements.parameter) return token;
    const plain = '#'.repeat(hashes.length >> 1);
    if (hashes.length % 2 === 0) return `${plain}{${parameter}}`;
    const value = replacements.parameter(unquoted(parameter));
    if (value === undefined) return token;
    if (depth === 0) return plain + value;
    return at === subjectAt ? `literal(${inQuotes(value)})` : inQuotes(value);
  });
}
