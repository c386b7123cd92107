import { chromium } from 'playwright-core';
import { prerequisites } from '../../support/needs/prerequisites';

/** Playwright's own flags already keep Chromium from calling home. */
export const launchBrowser = () =>
  chromium.launch({
    executablePath: prerequisites.browser(),
    args: ['--disable-gpu', '--disable-quic', '--disable-sync'],
  });
