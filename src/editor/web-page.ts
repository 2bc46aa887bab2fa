import * as vscode from 'vscode';

/** Has a webview show `dist/SCRIPT.js`, with style sheets from `media`. No text of a plan or run is ever part of the HTML. */
export function loadPage(
  webview: vscode.Webview,
  extension: vscode.Uri,
  script: string,
  styles: string[],
): void {
  const inExtension = (file: string) => vscode.Uri.joinPath(extension, file);
  const link = (file: string) => webview.asWebviewUri(inExtension(file)).toString();
  const policy = [
    "default-src 'none'",
    `script-src ${webview.cspSource}`,
    `style-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  webview.options = {
    enableScripts: true,
    enableForms: false,
    localResourceRoots: ['dist', 'media'].map(inExtension),
  };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <title>Shardyard ${script}</title>
    ${styles.map((name) => `<link rel="stylesheet" href="${link(`media/${name}.css`)}">`).join('')}
    <script defer src="${link(`dist/${script}.js`)}"></script>
  </head>
  <body></body>
</html>`;
}
