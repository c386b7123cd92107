/** The parts of Dashboards that the panel uses. Its own packages are not on npm. */
import type { ComponentType } from 'react';
import type { Observable } from '../../common/observable';

interface Category {
  id: string;
  label: string;
  order: number;
  euiIconType?: string;
}

interface NavGroup {
  id: string;
  title: string;
  description: string;
  /** Unset for a use case, which is the menu of a kind of workspace. */
  type?: string;
}

export interface MountParameters {
  element: HTMLElement;
  history: { listen(listener: () => void): () => void };
  setHeaderActionMenu: unknown;
}

export interface CoreSetup {
  application: {
    register(app: {
      id: string;
      title: string;
      description: string;
      category: Category;
      order: number;
      workspaceAvailability: number;
      mount(params: MountParameters): Promise<() => void>;
    }): void;
  };
  chrome: {
    navGroup: {
      addNavLinksToGroup(
        group: NavGroup,
        links: Array<{ id: string; category: Category; order: number }>,
      ): void;
    };
  };
  getStartServices(): Promise<[CoreStart, StartPlugins]>;
}

interface SavedObjects {
  find(query: { type: string; fields: string[]; perPage: number }): Promise<{
    savedObjects: Array<{ id: string; attributes: { title: string }; references: Reference[] }>;
  }>;
}

interface Reference {
  type: string;
  id: string;
}

export interface CoreStart {
  application: {
    applications$: Observable<ReadonlyMap<string, { status: number }>>;
    navigateToApp(app: string, options: { path: string }): Promise<void>;
  };
  chrome: {
    navGroup: { getNavGroupEnabled(): boolean; getNavGroupsMap$(): Observable<Record<string, NavGroup>> };
    setBreadcrumbs(breadcrumbs: Array<{ text: string }>): void;
  };
  http: {
    basePath: { prepend(path: string): string };
    fetch(path: string, options: object): Promise<{ response: Response; body?: unknown }>;
  };
  notifications: unknown;
  savedObjects: { client: SavedObjects };
  workspaces: { currentWorkspaceId$: Observable<string> };
}

export interface IndexPattern {
  id: string;
  title: string;
  timeFieldName?: string;
}

export interface IndexPatterns {
  get(id: string): Promise<IndexPattern>;
  createAndSave(spec: {
    title: string;
    timeFieldName?: string;
    dataSourceRef?: Reference;
  }): Promise<IndexPattern>;
  refreshFields(pattern: IndexPattern): Promise<void>;
  updateSavedObject(pattern: IndexPattern): Promise<unknown>;
}

/** The id of the local cluster is the empty string. */
export type DataSourceMenu = ComponentType<{
  setMenuMountPoint: MountParameters['setHeaderActionMenu'];
  onManageDataSource(): void;
  componentType: 'DataSourceSelectable';
  componentConfig: {
    savedObjects: SavedObjects;
    notifications: CoreStart['notifications'];
    fullWidth: boolean;
    activeOption?: Array<{ id: string }>;
    onSelectedDataSources(chosen: Array<{ id: string }>): void;
  };
}>;

export interface SetupPlugins {
  /** Only with `data_source.enabled`. */
  dataSourceManagement?: { ui: { getDataSourceMenu(): DataSourceMenu } };
}

export interface StartPlugins {
  data: { indexPatterns: IndexPatterns };
}
