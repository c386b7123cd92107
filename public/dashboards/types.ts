/** The parts of Dashboards that the panel uses. Its own packages are not on npm. */

interface Category {
  id: string;
  label: string;
  order: number;
  euiIconType?: string;
}

export interface MountParameters {
  element: HTMLElement;
  history: { listen(listener: () => void): () => void };
}

export interface CoreSetup {
  application: {
    register(app: {
      id: string;
      title: string;
      category: Category;
      order: number;
      workspaceAvailability: number;
      mount(params: MountParameters): Promise<() => void>;
    }): void;
  };
  chrome: {
    navGroup?: {
      addNavLinksToGroup(
        group: { id: string; title: string; description: string },
        links: Array<{ id: string; category: Category; order: number }>,
      ): void;
    };
  };
  getStartServices(): Promise<[CoreStart, StartPlugins]>;
}

export interface CoreStart {
  application: { navigateToApp(app: string, options: { path: string }): Promise<void> };
  chrome: { setBreadcrumbs(breadcrumbs: Array<{ text: string }>): void };
  http: { basePath: { prepend(path: string): string } };
}

export interface IndexPattern {
  id: string;
  timeFieldName?: string;
}

export interface IndexPatterns {
  getIdsWithTitle(refresh: boolean): Promise<Array<{ id: string; title: string }>>;
  get(id: string): Promise<IndexPattern>;
  createAndSave(spec: { title: string; timeFieldName?: string }): Promise<IndexPattern>;
  refreshFields(pattern: IndexPattern): Promise<void>;
  updateSavedObject(pattern: IndexPattern): Promise<unknown>;
}

export interface StartPlugins {
  data: { indexPatterns: IndexPatterns };
}
