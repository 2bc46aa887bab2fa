import { editor } from './shared-window';

/** Gives the window this size for each test of a suite. */
export function atSize(width, height) {
  let usual;
  beforeEach(() => {
    usual = editor.page.viewportSize();
    return editor.page.setViewportSize({ width, height });
  });
  afterEach(() => editor.page.setViewportSize(usual));
}
