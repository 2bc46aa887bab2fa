import fc from 'fast-check';
import assert from 'node:assert/strict';
import { redactStream, redactWith } from '../../src/base/secrets';

const env = { A_TOKEN: 'n0t "so" plain\\', MAX_TOKENS: '100000000', SSH_KEY_PATH: 'keys/id_ed25519' };
const KEY = `sk-ant-${'a1'.repeat(20)}`;
const redact = redactWith(env);

describe('redacting secrets', () => {
  it('hides values and key shapes, and leaves JSON readable', () => {
    const json = JSON.stringify({ text: `${env.A_TOKEN}\n${KEY}`, inner: JSON.stringify([env.A_TOKEN]) });
    assert.deepEqual(JSON.parse(redact(json)), { text: '[redacted]\n[redacted]', inner: '["[redacted]"]' });
  });

  it('leaves numbers, file names and ordinary words alone', () => {
    const text = '100000000 keys/id_ed25519 task-admin-pages-and-their-routes';
    assert.equal(redact(text), text);
  });

  it('hides a password that is a plain word, but not the names that hold that word', () => {
    const hide = redactWith({ POSTGRES_PASSWORD: 'postgres', API_KEY: 'k3y-0f-the-user' });
    const names = 'postgres-client db/postgres.js postgres/pool.js use_postgres';
    assert.equal(hide(names), names);
    assert.equal(
      hide(
        'PGPASSWORD=postgres -ppostgres app:postgres@db app/postgres@db is postgres. out/k3y-0f-the-user.txt',
      ),
      'PGPASSWORD=[redacted] -p[redacted] app:[redacted]@db app/[redacted]@db is [redacted]. out/[redacted].txt',
    );
  });

  it('gives the same text wherever the chunks are cut', () => {
    const text = `one ${KEY} two ${env.A_TOKEN} ${JSON.stringify(`\n${KEY}`)} end`;
    const property = fc.property(fc.array(fc.nat(text.length)), (places) => {
      let written = '';
      const stream = redactStream(env, (part) => (written += part));
      const cuts = [0, ...places.toSorted((a, b) => a - b)];
      cuts.forEach((cut, at) => stream.write(text.slice(cut, cuts[at + 1])));
      stream.end();
      assert.equal(written, redact(text));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
