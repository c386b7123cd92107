/**
 * Settings that speed up a large load, held only on an index that the run itself creates. Replicas and the translog
 * stay as they are, since a checkpoint must survive the loss of a node. The benchmark's `levers` suite times others.
 */
import { apiPath, type Cluster } from './cluster';

/**
 * The odd value is a signature: whichever run next finds it on an index knows that it is ours, and takes it
 * off, even if the run that set it was killed.
 */
export const LOAD_SETTINGS: Record<string, string> = {
  // Longer is slower: all that piles up is left to the last refresh, which has only one thread.
  'index.refresh_interval': '3011ms',
};

/** Below this, taking the settings off again costs more than they save. */
const LARGE_LOAD_BYTES = 4 * 1024 * 1024;

export const settingsForLoad = (bytes: number) => (bytes >= LARGE_LOAD_BYTES ? LOAD_SETTINGS : {});

export async function restoreSettings(cluster: Cluster, index: string): Promise<void> {
  const path = apiPath`/${index}/_settings`;
  const found = await cluster.find<Record<string, { settings: Record<string, string> } | undefined>>({
    method: 'GET',
    path,
    query: { flat_settings: true },
  });
  const held = Object.keys(LOAD_SETTINGS).filter(
    (name) => found?.[index]?.settings[name] === LOAD_SETTINGS[name],
  );
  if (held.length === 0) return;
  await cluster.send({ method: 'PUT', path, body: Object.fromEntries(held.map((name) => [name, null])) });
}
