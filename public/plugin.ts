import { PLUGIN_ID, PLUGIN_NAME } from '../common/api';
import type { CoreSetup } from './dashboards/types';

const INSIDE_AND_OUTSIDE_WORKSPACES = 3;
const DATA_ADMINISTRATION = {
  id: 'dataAdministration',
  title: 'Data administration',
  description: 'Apply policies or security on your data.',
  order: 1000,
  type: 'system',
  icon: 'database',
};

export class ParquetIngestPlugin {
  setup(core: CoreSetup) {
    core.application.register({
      id: PLUGIN_ID,
      title: PLUGIN_NAME,
      category: { id: 'management', label: 'Management', order: 5000, euiIconType: 'managementApp' },
      order: 9100,
      workspaceAvailability: INSIDE_AND_OUTSIDE_WORKSPACES,
      async mount(params) {
        const [{ mount }, [coreStart, plugins]] = await Promise.all([
          import('./application'),
          core.getStartServices(),
        ]);
        return mount(coreStart, plugins, params);
      },
    });
    core.chrome.navGroup?.addNavLinksToGroup(DATA_ADMINISTRATION, [
      { id: PLUGIN_ID, category: { id: 'manageData', label: 'Manage data', order: 1000 }, order: 900 },
    ]);
  }

  start() {}
}
