import assert from 'node:assert/strict';
import { ranToEnd } from '../../src/gates/command';

describe('a command that exits with 1 under cmd.exe', () => {
  const missing =
    "'jest' is not recognized as an internal or external command,\r\noperable program or batch file.\r\n";
  const ran = (stderr) => ranToEnd({ exitCode: 1, stdout: '', stderr, timedOut: false, truncated: false });

  it('checked nothing when its program is missing', () => {
    assert.equal(ran(missing), false);
  });

  it('has failed when it went on after such a line', () => {
    assert.equal(ran(`${missing}1 failing\r\n`), true);
  });
});
