//! `kdasm lsp`: the library's analysis, spoken in the Language Server Protocol.

mod diagnostics;
mod fixes;
mod places;
mod requests;
mod workspace;

use std::collections::HashSet;
use std::path::PathBuf;

use lsp_server::{Connection, Message, Notification};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
    DidSaveTextDocument, Exit, Notification as Kind, PublishDiagnostics,
};
use lsp_types::{InitializeParams, PublishDiagnosticsParams, Url};

use self::workspace::Workspace;
use crate::console::{Failure, Outcome};
use crate::options::SourceOptions;

#[derive(clap::Args)]
#[command(after_help = "\
Your editor starts this, and talks to it through standard input and output. The nearest kdasm.toml
gives each file its options, and those given here win.")]
pub struct Lsp {
    /// Some editors pass this; it changes nothing
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    options: SourceOptions,
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    /// The files that the editor shows diagnostics in.
    marked: HashSet<Url>,
}

impl Lsp {
    pub fn run(self) -> Outcome {
        self.options.validated()?;
        let (connection, threads) = Connection::stdio();
        let capabilities = serde_json::to_value(requests::capabilities()).map_err(broken)?;
        let hello = connection.initialize(capabilities).map_err(broken)?;
        let hello: InitializeParams = serde_json::from_value(hello).map_err(broken)?;
        let folders = folders_of(hello);
        let server = Server {
            connection,
            workspace: Workspace::new(self.options, folders),
            marked: HashSet::new(),
        };
        server.serve()?;
        threads.join().map_err(broken)
    }
}

#[expect(deprecated, reason = "some editors still send only `rootUri`")]
fn folders_of(hello: InitializeParams) -> Vec<PathBuf> {
    let listed = hello.workspace_folders.into_iter().flatten();
    let uris = listed.map(|folder| folder.uri).chain(hello.root_uri);
    uris.filter_map(|uri| uri.to_file_path().ok()).collect()
}

fn broken(cause: impl std::fmt::Display) -> Failure {
    Failure::Input(format!("the connection to the editor failed: {cause}"))
}

impl Server {
    fn serve(mut self) -> Outcome {
        while let Ok(message) = self.connection.receiver.recv() {
            match message {
                Message::Request(request) => {
                    if self.connection.handle_shutdown(&request).map_err(broken)? {
                        return Ok(());
                    }
                    self.refresh()?;
                    self.send(requests::answer(&self.workspace, request))?;
                }
                Message::Notification(notification) if notification.method == Exit::METHOD => break,
                Message::Notification(notification) => self.take(notification),
                Message::Response(_) => {}
            }
            // Edits that came while the last analysis ran are analysed together.
            if self.connection.receiver.is_empty() {
                self.refresh()?;
            }
        }
        Err(broken("it ended without a shutdown request"))
    }

    fn take(&mut self, notification: Notification) {
        let workspace = &mut self.workspace;
        if let Some(opened) = read::<DidOpenTextDocument>(&notification) {
            let document = opened.text_document;
            workspace.set_text(document.uri, document.version, document.text);
        } else if let Some(mut changed) = read::<DidChangeTextDocument>(&notification) {
            let document = changed.text_document;
            if let Some(whole) = changed.content_changes.pop() {
                workspace.set_text(document.uri, document.version, whole.text);
            }
        } else if let Some(closed) = read::<DidCloseTextDocument>(&notification) {
            workspace.close(&closed.text_document.uri);
        } else if [DidSaveTextDocument::METHOD, DidChangeWatchedFiles::METHOD]
            .contains(&notification.method.as_str())
        {
            workspace.forget_all();
        }
    }

    fn refresh(&mut self) -> Outcome {
        if !self.workspace.refresh() {
            return Ok(());
        }
        let mut by_file = diagnostics::by_file(&self.workspace);
        let marked = by_file.keys().cloned().collect();
        for cleared in std::mem::replace(&mut self.marked, marked) {
            by_file.entry(cleared).or_default();
        }
        for (uri, diagnostics) in by_file {
            let version = self.workspace.document(&uri).map(|open| open.version);
            let published = PublishDiagnosticsParams::new(uri, diagnostics, version);
            self.send(Notification::new(
                PublishDiagnostics::METHOD.into(),
                published,
            ))?;
        }
        Ok(())
    }

    fn send(&self, message: impl Into<Message>) -> Outcome {
        self.connection.sender.send(message.into()).map_err(broken)
    }
}

/// `None` for another kind, and for one that is malformed, since a notification has no reply.
fn read<N: Kind>(notification: &Notification) -> Option<N::Params> {
    let params = (notification.method == N::METHOD).then_some(&notification.params)?;
    serde::Deserialize::deserialize(params).ok()
}
