import * as vscode from 'vscode';

/** The fixed frame of the page. No text of a plan or run is ever part of it. */
export function pageOf(webview: vscode.Webview, extension: vscode.Uri): string {
  const link = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(extension, file)).toString();
  const policy = [
    "default-src 'none'",
    `script-src ${webview.cspSource}`,
    `style-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <title>Shardyard graph</title>
    <link rel="stylesheet" href="${link('media/graph.css')}">
    <link rel="stylesheet" href="${link('media/graph-timeline.css')}">
    <script defer src="${link('dist/graph.js')}"></script>
  </head>
  <body></body>
</html>`;
}
