/** What a flow's source does unless told otherwise. They stand apart from the schema so that the panel can show them. */

export const FOLDER_DEFAULTS = {
  directory: '',
  recursive: true,
  fileFilter: '(?i).*\\.parquet',
  hiddenFiles: false,
  interval: '30s',
  filesPerPoll: 10,
  settleTime: '2s',
  order: 'oldest',
  after: 'keep',
} as const;

export const HTTP_DEFAULTS = { maxSize: '1GB', queueFiles: 1000, queueSize: '10GB' } as const;
