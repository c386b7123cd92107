import { existsSync } from 'fs';
import { delimiter, join } from 'path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Playwright's own flags already keep Chromium from calling home. */
export function launchBrowser() {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM_PATH ?? onPath.find((file) => existsSync(file));
  if (!executablePath) throw new Error('The browser tests need Chromium, on the PATH or at CHROMIUM_PATH.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', '--disable-sync'] });
}
