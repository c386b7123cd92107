/** Screens live in the hash, so that they survive a reload under any base path. */
import { useEffect, useState } from 'react';

export type Screen =
  | 'pick'
  | 'preview'
  | 'run'
  | 'runs'
  | 'indices'
  | 'index'
  | 'flows'
  | 'flow'
  | 'flow_editor'
  | 'flow_import';
type Parameters = Record<string, string | undefined>;

export function hrefOf(screen: Screen, parameters: Parameters = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) query.set(name, value);
  return `#/${screen}?${query}`.replace(/\?$/, '');
}

export function goTo(screen: Screen, parameters?: Parameters) {
  window.location.hash = hrefOf(screen, parameters);
}

/** Records a screen's state in its address, with no new step for the Back button. */
export function rememberAddress(screen: Screen, parameters: Parameters) {
  window.history.replaceState(window.history.state, '', hrefOf(screen, parameters));
}

function currentAddress() {
  const [, screen = '', query] = /^#\/(\w*)\??(.*)/.exec(window.location.hash) ?? [];
  return { screen, parameters: Object.fromEntries(new URLSearchParams(query)) as Parameters };
}

/** Something in the address, read again whenever its hash changes. */
export function useFromAddress<Value>(read: () => Value) {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const follow = () => setValue(read());
    window.addEventListener('hashchange', follow);
    return () => window.removeEventListener('hashchange', follow);
  }, [read]);
  return [value, setValue] as const;
}

export const useAddress = () => useFromAddress(currentAddress)[0];
