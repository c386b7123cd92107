/** Posts an alert. The address is a secret, so no error repeats it. */
import { readFile } from 'fs/promises';
import http from 'http';
import https from 'https';
import type { Alert } from '../../../../common/flow_history';
import { Problem } from '../../../../common/problem';
import type { Secret } from '../../../../common/roots';
import { codeOf } from '../../basics/system_errors';

export const WEBHOOK_TIMEOUT_MS = 10_000;

async function statusOf(address: Secret, alert: Alert): Promise<number> {
  const text =
    typeof address === 'string'
      ? address
      : 'file' in address
        ? await readFile(address.file, 'utf8')
        : process.env[address.env];
  const url = new URL(text?.trim() ?? '');
  const options = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
  };
  return new Promise((resolve, reject) =>
    (url.protocol === 'http:' ? http : https)
      .request(url, options, (reply) => resolve(reply.on('error', reject).resume().statusCode ?? 0))
      .on('error', reject)
      .end(JSON.stringify(alert)),
  );
}

export async function postAlert(address: Secret, alert: Alert): Promise<void> {
  const outcome = await statusOf(address, alert).catch((error) => codeOf(error) ?? 'no answer');
  if (typeof outcome === 'number' && outcome >= 200 && outcome < 300) return;
  throw new Problem(
    'unavailable',
    `flows.webhook did not take an alert (${outcome}), which is tried again: ${alert.text}`,
  );
}
