/** A thread's clients, one for each root, so that connections outlast a job. A protocol's code loads on first use. */
import { getOrCreate } from '../../basics/collections';
import type { RemoteAddress } from '../store';
import { Access } from './access';
import type { Server } from './server';

const servers = new Map<string, Promise<Server>>();

async function connect(address: RemoteAddress): Promise<Server> {
  const { root } = address;
  const access = new Access(address);
  if (root.type === 's3') return new (await import('../s3/s3')).S3(root, access);
  if (root.type === 'azure') return new (await import('../azure/azure')).Azure(root, access);
  if (root.type === 'sftp') return new (await import('../sftp/sftp')).Sftp(root, access);
  return new (await import('../webhdfs/webhdfs')).WebHdfs(root, access);
}

/** The same for roots that differ only in their paths. It holds secrets. */
export const loginOf = ({ root, secrets }: RemoteAddress) =>
  JSON.stringify([{ ...root, path: '' }, [...secrets]]);

export function serverOf(address: RemoteAddress): Promise<Server> {
  return getOrCreate(servers, address.name + loginOf(address), () => connect(address));
}
