import { importNifi } from '../../engine/flows/nifi';
import { readOptionFile } from '../connection';
import { print } from '../output';

export async function importNifiFile(file: string, { json }: { json?: boolean }): Promise<boolean> {
  const imported = importNifi(readOptionFile(file).toString());
  print(json, imported, () => imported.yaml.trimEnd().split('\n'));
  // The YAML usually goes to a file, where its comments could go unread.
  const missing = imported.notes.filter(({ kind }) => kind === 'missing').length;
  if (missing > 0) console.error(`Not carried over: ${missing}. The top of the YAML lists what and why.`);
  return true;
}
