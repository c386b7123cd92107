import React from 'react';
import ReactDom from 'react-dom';
import { App } from './app';
import { HostContext } from './host';
import type { Host } from './host';

interface ReactDom18 {
  createRoot?(element: Element): { render(node: React.ReactNode): void; unmount(): void };
}

/** Returns the function that removes the panel. */
export function renderPanel(element: HTMLElement, host: Host): () => void {
  const panel = (
    <HostContext.Provider value={host}>
      <App />
    </HostContext.Provider>
  );
  const root = (ReactDom as ReactDom18).createRoot?.(element);
  if (root) {
    root.render(panel);
    return () => root.unmount();
  }
  ReactDom.render(panel, element);
  return () => void ReactDom.unmountComponentAtNode(element);
}
