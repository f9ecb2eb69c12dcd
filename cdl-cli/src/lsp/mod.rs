//! The language server. It has one thread, so a change's diagnostics are sent before the next
//! message is read.

mod assist;
mod document;
mod protocol;
mod symbols;
mod vocabulary;

use std::collections::HashMap;
use std::io::{BufRead, Write};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::report::Report;
use document::Document;
use protocol::Params;

/// Answers a client until it sends `exit` or goes away.
pub(crate) fn serve(mut input: impl BufRead, mut output: impl Write) -> Result {
    let mut server = Server::default();
    let unreadable = |error| Failure::Invalid(format!("cannot read the client's message: {error}"));
    while let Some(message) = Message::read(&mut input).map_err(unreadable)? {
        let reply = match message {
            Message::Request(request) => Some(server.respond(request).into()),
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => server.note(notification).map(Message::from),
            Message::Response(_) => None,
        };
        if let Some(reply) = reply {
            reply.write(&mut output)?;
        }
    }
    match server.phase {
        Phase::ShutDown => Ok(()),
        _ => Err(Failure::Invalid(
            "the client left without `shutdown`".to_owned(),
        )),
    }
}

#[derive(Default)]
struct Server {
    phase: Phase,
    /// The open documents, by URI.
    documents: HashMap<String, Document>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Starting,
    Running,
    ShutDown,
}

type Answer = Result<Value, (ErrorCode, String)>;

impl Server {
    fn respond(&mut self, request: Request) -> Response {
        match self.answer(&request.method, request.params) {
            Ok(result) => Response::new_ok(request.id, result),
            Err((code, message)) => Response::new_err(request.id, code as i32, message),
        }
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        match (self.phase, method) {
            (Phase::Starting, "initialize") => {
                self.phase = Phase::Running;
                Ok(introduction())
            }
            (Phase::Starting, _) => Err((
                ErrorCode::ServerNotInitialized,
                "send `initialize` first".to_owned(),
            )),
            (Phase::ShutDown, _) | (_, "initialize") => Err((
                ErrorCode::InvalidRequest,
                format!("it is too late for `{method}`"),
            )),
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, "textDocument/formatting") => self.ask(params, |document, _| document.formatting()),
            (_, "textDocument/documentSymbol") => {
                self.ask(params, |document, _| symbols::of(document))
            }
            (_, "textDocument/completion") => self.ask(params, assist::completion),
            (_, "textDocument/hover") => self.ask(params, assist::hover),
            _ => Err((
                ErrorCode::MethodNotFound,
                format!("`{method}` is not supported"),
            )),
        }
    }

    /// Answers a question about an offset in a document. One that is not open has no answers.
    fn ask(&self, params: Value, question: impl Fn(&Document, usize) -> Value) -> Answer {
        let params: Params = serde_json::from_value(params)
            .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
        let document = self.documents.get(&params.text_document.uri);
        Ok(document.map_or(Value::Null, |document| {
            question(document, document.offset(params.position))
        }))
    }

    /// Follows a document's text, and gives its new diagnostics.
    fn note(&mut self, Notification { method, params }: Notification) -> Option<Notification> {
        let is_followed = matches!(
            &*method,
            "textDocument/didOpen" | "textDocument/didChange" | "textDocument/didClose"
        );
        if !is_followed || self.phase != Phase::Running {
            return None;
        }
        let Params {
            text_document,
            mut content_changes,
            ..
        } = serde_json::from_value(params)
            .inspect_err(|error| Report::warning(&format!("ignoring `{method}`: {error}")).print())
            .ok()?;
        let uri = text_document.uri;
        let diagnostics = if method == "textDocument/didClose" {
            self.documents.remove(&uri);
            Vec::new()
        } else {
            let text = content_changes
                .pop()
                .map(|change| change.text)
                .or(text_document.text)?;
            self.documents
                .entry(uri.clone())
                .insert_entry(Document::new(&uri, text))
                .get()
                .diagnostics()
        };
        let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
        if let Some(version) = text_document.version {
            params["version"] = version.into();
        }
        Some(Notification::new(
            "textDocument/publishDiagnostics".to_owned(),
            params,
        ))
    }
}

fn introduction() -> Value {
    json!({
        "serverInfo": { "name": "cdl", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": protocol::SYNC_WHOLE_TEXT },
            "documentFormattingProvider": true,
            "documentSymbolProvider": true,
            "completionProvider": { "triggerCharacters": ["$", "|"] },
            "hoverProvider": true,
        },
    })
}
