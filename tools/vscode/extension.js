// Starts `pxl lsp`, and shows the pictures that it draws of the text being typed.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const PAUSE = 120; // Milliseconds without a keystroke before the preview is drawn again.

let client;
let preview;

const isSource = (document) => document?.languageId === "pxl" && ["file", "untitled"].includes(document.uri.scheme);
const ask = (command, ...values) => client.sendRequest("workspace/executeCommand", { command, arguments: values });

class Preview {
  constructor(context, document) {
    const folder = vscode.Uri.joinPath(context.extensionUri, "preview");
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    this.document = document;
    this.panel = vscode.window.createWebviewPanel("pxl", "Preview", place, { enableScripts: true, localResourceRoots: [folder] });
    const { webview } = this.panel;
    const address = (name) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name));
    webview.onDidReceiveMessage((message) => (message.pixel ? this.reveal(message.pixel) : this.draw()));
    webview.html = `<!doctype html>
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
      <link rel="stylesheet" href="${address("preview.css")}">
      <p role="status"></p><main></main><script src="${address("preview.js")}"></script>`;
    this.panel.onDidDispose(() => {
      clearTimeout(this.timer);
      preview = undefined;
    });
  }

  drawSoon(document = this.document) {
    this.document = document;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.draw(), PAUSE);
  }

  async draw() {
    const uri = this.document.uri.toString();
    const pictures = await ask("pxl.pictures", uri).catch((error) => ({ items: [], broken: true, cause: error.message }));
    if (preview === this && uri === this.document.uri.toString()) {
      this.panel.title = `Preview ${this.document.uri.path.split("/").pop()}`;
      this.panel.webview.postMessage({ uri, ...pictures });
    }
  }

  async reveal({ kind, name, x, y }) {
    const found = await ask("pxl.sourceOfPixel", this.document.uri.toString(), kind, name, x, y);
    if (!found) return;
    const { uri, range } = client.protocol2CodeConverter.asLocation(found);
    const editor = vscode.window.visibleTextEditors.find((one) => one.document === this.document);
    await vscode.window.showTextDocument(uri, { selection: range, viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One });
  }
}

async function start() {
  const command = vscode.workspace.getConfiguration("pxl").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "pxl" }));
  client = new LanguageClient("pxl", "pxl", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage("pxl did not start. Install it with its lsp extra, or say where it is in the setting pxl.path.");
  }
}

function stop() {
  return client?.isRunning() ? client.stop() : undefined;
}

function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("pxl.openPreview", () => {
      const document = vscode.window.activeTextEditor?.document;
      if (preview) preview.panel.reveal(undefined, true);
      else if (isSource(document)) preview = new Preview(context, document);
    }),
    // The palette may be in another file, so a change to any source counts.
    vscode.workspace.onDidChangeTextDocument(({ document }) => isSource(document) && preview?.drawSoon()),
    vscode.window.onDidChangeActiveTextEditor((editor) => isSource(editor?.document) && preview?.drawSoon(editor.document)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (!change.affectsConfiguration("pxl.path")) return;
      await stop();
      await start();
    }),
  );
  return start();
}

module.exports = { activate, deactivate: stop };
