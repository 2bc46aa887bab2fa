/**
 * Runs a line in the terminal that `page` shows, and waits for `output`. A prompt does not show that keys would arrive:
 * they go wherever the focus is, and VS Code drops them while it takes a slow terminal host for disconnected. So the
 * line is entered whole, into the terminal's own field, which is read-only for that time.
 */
export async function runInTerminal(page, line, output) {
  const terminal = page.locator('.terminal-wrapper.active');
  const shows = (text) => terminal.locator('.xterm-rows', { hasText: text }).first().waitFor();
  await shows(/[#$]\s*$/);
  const field = terminal.locator('textarea').first();
  await field.fill(line);
  await field.press('Enter');
  await shows(output);
}
