const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const documentSelector = [{ language: "cdl" }, { pattern: "**/*.play" }];
  client = new LanguageClient("cdl", "CDL", { command: "cdl", args: ["lsp"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
