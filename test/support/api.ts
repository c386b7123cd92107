/** Calls a host's endpoints by name. */
import { ENDPOINTS } from '../../common/api';

/** `input` fills the path, and the rest of it is the query or the JSON body. */
export async function request(host, name, input = {}, { headers = {}, bytes = undefined } = {}) {
  const [method, template] = ENDPOINTS[name];
  const rest = { ...input };
  const path = template.replace(
    /\{(\w+)\}/g,
    (_, key) => (delete rest[key], encodeURIComponent(input[key] ?? 'x')),
  );
  const query = method === 'POST' ? '' : `?${new URLSearchParams(rest)}`;
  const type = bytes ? 'application/octet-stream' : 'application/json';
  const reply = await fetch(host.apiUrl + path + query, {
    method,
    headers: { 'osd-xsrf': 'true', 'content-type': type, ...headers },
    body: bytes ?? (method === 'POST' ? JSON.stringify(rest) : undefined),
  });
  const text = await reply.text();
  const isJson = reply.headers.get('content-type')?.startsWith('application/json');
  return { status: reply.status, headers: reply.headers, body: isJson ? JSON.parse(text) : text };
}
