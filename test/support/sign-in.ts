/** Options for `launchEditor` that sign it in to a `githubServer`, through a provider of VS Code's real sign-in API. */
export function signInTo({ env: { GH_TOKEN, ...env } }) {
  const manifest = {
    name: 'sign-in',
    publisher: 'test',
    version: '1.0.0',
    engines: { vscode: '^1.100.0' },
    main: 'main.js',
    contributes: {
      authentication: [{ id: 'github-enterprise', label: 'Loopback' }],
      configuration: { properties: { 'github-enterprise.uri': { type: 'string' } } },
    },
  };
  const session = { id: '1', accessToken: GH_TOKEN, account: { id: '1', label: 'tester' }, scopes: ['repo'] };
  const main = `
    const vscode = require('vscode');
    const sessions = [];
    exports.activate = () => vscode.authentication.registerAuthenticationProvider('github-enterprise', 'Loopback', {
      onDidChangeSessions: new vscode.EventEmitter().event,
      getSessions: async () => sessions,
      createSession: async () => (sessions[0] = ${JSON.stringify(session)}),
      removeSession: async () => {},
    });`;
  return {
    env,
    settings: { 'github-enterprise.uri': env.GITHUB_SERVER_URL },
    builtIns: { 'sign-in/package.json': JSON.stringify(manifest), 'sign-in/main.js': main },
  };
}
