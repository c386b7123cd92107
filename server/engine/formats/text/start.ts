/** A text file's first lines as they are written, also where it cannot be read as a table. */
import { isUtf8 } from 'buffer';
import type { FileStart } from '../../../../common/plan';
import { Problem } from '../../../../common/problem';
import { shorten } from '../../../../common/wording';
import type { ByteSource } from '../../stores/store';
import type { Opening } from '../format';
import { Text } from './text';

const SEARCHED_BYTES = 256 * 1024;
const SHOWN = { lines: 10, characters: 300, bytesAround: 30 };

type Start = Pick<FileStart, 'lines' | 'undecoded'> & { encoding?: string };

/** A line may hold any column, so none is given where something is left out. */
export async function startOf(
  source: ByteSource,
  opening: Pick<Opening, 'options' | 'limits' | 'omissions'>,
): Promise<Start> {
  const text = await Text.open(source, opening);
  const { encoding } = text;
  try {
    if (opening.omissions) return { encoding };
    const bytes = await text.peek(SEARCHED_BYTES);
    // As Latin-1, which keeps each byte.
    const lines = bytes.toString('latin1').split(/\r\n?|\n/);
    if (lines.at(-1) === '' || (lines.length > 1 && bytes.length === SEARCHED_BYTES)) lines.pop();
    const raw = (line: string) => Buffer.from(line, 'latin1');
    const foreign = lines.find((line) => !isUtf8(raw(line)));
    const from = Math.max(0, (foreign?.search(/[\x80-\xff]/) ?? 0) - SHOWN.bytesAround);
    return {
      encoding,
      lines: lines.slice(0, SHOWN.lines).map((line) => shorten(raw(line).toString(), SHOWN.characters)),
      undecoded: foreign && raw(foreign.slice(from, from + 3 * SHOWN.bytesAround)).toString('base64'),
    };
  } catch (error) {
    if (!(error instanceof Problem) || !opening.options.encoding) throw error;
    return await startOf(source, { ...opening, options: {} });
  } finally {
    await text.close();
  }
}
