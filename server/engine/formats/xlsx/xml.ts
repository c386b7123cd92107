/** Streams XML to handlers. Names lose their prefixes, which differ between writers. No entity is expanded. */
import { SaxesParser } from 'saxes';
import { Damage } from '../damage';

export type Attributes = Record<string, string | undefined>;

export interface XmlHandlers {
  open(name: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
}

const MOST_DEPTH = 100;

const localName = (name: string) => name.slice(name.indexOf(':') + 1);

export function xmlParser({ open, text, close }: XmlHandlers, fragment = false) {
  const parser = new SaxesParser({ fragment, position: false });
  let depth = 0;
  parser.on('error', () => {
    throw new Damage('its XML is not well-formed');
  });
  parser.on('opentag', ({ name, attributes }) => {
    if (++depth > MOST_DEPTH) throw new Damage(`its XML nests over ${MOST_DEPTH} levels deep`);
    open(localName(name), attributes as Attributes);
  });
  parser.on('closetag', ({ name }) => {
    depth--;
    close?.(localName(name));
  });
  if (text) for (const event of ['text', 'cdata'] as const) parser.on(event, text);
  return parser;
}

export async function parseXml(chunks: AsyncIterable<Buffer>, handlers: XmlHandlers): Promise<void> {
  const parser = xmlParser(handlers);
  const decoder = new TextDecoder('utf-8', { fatal: true });
  for await (const chunk of chunks) {
    let text;
    try {
      text = decoder.decode(chunk, { stream: true });
    } catch {
      throw new Damage('its XML is not UTF-8');
    }
    parser.write(text);
  }
  parser.close();
}

/** Collects the text of a string item: its runs, without their phonetic guides. */
export class RichText {
  private text = '';
  private inRun = false;
  private inGuide = false;

  toggle(name: string, isOpen: boolean): void {
    if (name === 't') this.inRun = isOpen;
    else if (name === 'rPh') this.inGuide = isOpen;
  }

  add(text: string): void {
    if (this.inRun && !this.inGuide) this.text += text;
  }

  take(): string {
    const { text } = this;
    this.text = '';
    return unescapeText(text);
  }
}

/** A character that XML forbids is written as `_x000D_`. */
export function unescapeText(text: string): string {
  if (!text.includes('_x')) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}
