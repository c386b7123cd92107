import { useState } from 'react';

export interface Page {
  index: number;
  range: { offset: number; limit: number };
  turnTo(index: number): void;
  of<Item>(items: Item[]): Item[];
}

/** The page that the user is on. It returns to the first when `scope`, such as a search, changes. */
export function usePage(limit: number, scope = ''): Page {
  const [turned, setTurned] = useState({ scope, index: 0 });
  if (turned.scope !== scope) setTurned({ scope, index: 0 });
  const offset = turned.index * limit;
  return {
    index: turned.index,
    range: { offset, limit },
    turnTo: (index) => setTurned({ scope, index }),
    of: (items) => items.slice(offset, offset + limit),
  };
}
