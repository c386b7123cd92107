/** The panel inside Dashboards. It loads only when the app is opened. */
import { API_BASE, PLUGIN_NAME } from '../common/api';
import { discoverPath } from './dashboards/discover';
import type { CoreStart, MountParameters, StartPlugins } from './dashboards/types';
import { renderPanel } from './render';

export function mount(core: CoreStart, { data }: StartPlugins, { element, history }: MountParameters) {
  core.chrome.setBreadcrumbs([{ text: PLUGIN_NAME }]);
  // Dashboards' own links use pushState, which changes the hash without the event.
  const stopListening = history.listen(() => window.dispatchEvent(new HashChangeEvent('hashchange')));
  const unmount = renderPanel(element, {
    apiUrl: core.http.basePath.prepend(API_BASE),
    async openInDiscover(index, time) {
      const path = await discoverPath(data.indexPatterns, index, time);
      await core.application.navigateToApp('data-explorer', { path });
    },
  });
  return () => {
    stopListening();
    unmount();
  };
}
