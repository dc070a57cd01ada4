//! One function for each request that the server answers.

use kdasm::{Analysis, Source};
use lsp_server::{ErrorCode, Request, Response};
use lsp_types::request::{
    CodeActionRequest, CodeLensRequest, Completion, Formatting, GotoDefinition, HoverRequest,
    Request as Kind,
};
use lsp_types::{self as lsp, MarkupContent, MarkupKind, OneOf, TextEdit};

use super::fixes;
use super::workspace::Workspace;

pub fn capabilities() -> lsp::ServerCapabilities {
    let synchronisation = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(synchronisation.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(vec![".".into()]),
            ..Default::default()
        }),
        code_action_provider: Some(true.into()),
        code_lens_provider: Some(lsp::CodeLensOptions {
            resolve_provider: None,
        }),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}

pub fn answer(workspace: &Workspace, request: Request) -> Response {
    match request.method.as_str() {
        HoverRequest::METHOD => reply::<HoverRequest>(request, |at| Ok(hover(workspace, at))),
        GotoDefinition::METHOD => {
            reply::<GotoDefinition>(request, |at| Ok(definition(workspace, at)))
        }
        Completion::METHOD => reply::<Completion>(request, |at| Ok(completion(workspace, at))),
        CodeActionRequest::METHOD => {
            reply::<CodeActionRequest>(request, |at| Ok(actions(workspace, at)))
        }
        CodeLensRequest::METHOD => {
            reply::<CodeLensRequest>(request, |at| Ok(lenses(workspace, at)))
        }
        Formatting::METHOD => reply::<Formatting>(request, |at| format(workspace, at)),
        other => {
            let message = format!("kdasm does not answer `{other}`");
            Response::new_err(request.id, ErrorCode::MethodNotFound as i32, message)
        }
    }
}

fn reply<R: Kind>(
    request: Request,
    answer: impl FnOnce(R::Params) -> Result<R::Result, String>,
) -> Response {
    let id = request.id;
    match serde_json::from_value(request.params).map(answer) {
        Ok(Ok(result)) => Response::new_ok(id, result),
        Ok(Err(refusal)) => Response::new_err(id, ErrorCode::RequestFailed as i32, refusal),
        Err(cause) => Response::new_err(id, ErrorCode::InvalidParams as i32, cause.to_string()),
    }
}

fn locate<'a>(
    workspace: &'a Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Option<(&'a Analysis, &'a Source, usize)> {
    let (analysed, source) = workspace.analysed(&at.text_document.uri)?;
    Some((
        &analysed.analysis,
        source,
        workspace.offset_of(source, at.position),
    ))
}

fn markdown(value: String) -> MarkupContent {
    let kind = MarkupKind::Markdown;
    MarkupContent { kind, value }
}

fn hover(workspace: &Workspace, at: lsp::HoverParams) -> Option<lsp::Hover> {
    let (analysis, source, offset) = locate(workspace, &at.text_document_position_params)?;
    let hover = analysis.hover(source, offset)?;
    Some(lsp::Hover {
        range: Some(workspace.range_of(source, &hover.range)),
        contents: lsp::HoverContents::Markup(markdown(hover.markdown)),
    })
}

fn definition(
    workspace: &Workspace,
    at: lsp::GotoDefinitionParams,
) -> Option<lsp::GotoDefinitionResponse> {
    let (analysis, source, offset) = locate(workspace, &at.text_document_position_params)?;
    let places = analysis.definitions(source, offset);
    let locations = places
        .iter()
        .filter_map(|place| workspace.location_of(place));
    Some(locations.collect::<Vec<_>>().into())
}

fn completion(workspace: &Workspace, at: lsp::CompletionParams) -> Option<lsp::CompletionResponse> {
    let (analysis, source, offset) = locate(workspace, &at.text_document_position)?;
    let item = |found: kdasm::Completion| {
        let edit = TextEdit::new(workspace.range_of(source, &found.range), found.name.clone());
        lsp::CompletionItem {
            label: found.name,
            kind: Some(lsp::CompletionItemKind::FIELD),
            documentation: Some(lsp::Documentation::MarkupContent(markdown(
                found.summary.into(),
            ))),
            text_edit: Some(edit.into()),
            ..Default::default()
        }
    };
    let items = analysis.completions(source, offset).into_iter().map(item);
    Some(items.collect::<Vec<_>>().into())
}

fn actions(workspace: &Workspace, at: lsp::CodeActionParams) -> Option<lsp::CodeActionResponse> {
    let document = workspace.document(&at.text_document.uri)?;
    let wanted = lsp::Location::new(document.uri.clone(), at.range);
    let actions = fixes::at(workspace, &wanted);
    Some(actions.into_iter().map(Into::into).collect())
}

fn lenses(workspace: &Workspace, at: lsp::CodeLensParams) -> Option<Vec<lsp::CodeLens>> {
    let (analysed, source) = workspace.analysed(&at.text_document.uri)?;
    let lens = |kernel: &kdasm::KernelPlace| {
        let title = format!("{}: {}", kdasm::printable(&kernel.name), kernel.summary());
        lsp::CodeLens {
            range: workspace.range_of(source, &kernel.place.range),
            command: Some(lsp::Command::new(title, String::new(), None)),
            data: None,
        }
    };
    let kernels = analysed.analysis.kernels.iter();
    let here = kernels.filter(|kernel| kernel.place.source.path() == source.path());
    Some(here.map(lens).collect())
}

/// The layout is that of `kdasm.toml`, whatever the editor's tab size is.
fn format(
    workspace: &Workspace,
    at: lsp::DocumentFormattingParams,
) -> Result<Option<Vec<TextEdit>>, String> {
    let document = workspace.document(&at.text_document.uri);
    let Some(document) = document.filter(|document| document.is_assembly()) else {
        return Ok(None);
    };
    let source = &document.source;
    let settings = workspace
        .project()
        .and_then(|project| project.settings(source.path()));
    let settings =
        settings.map_err(|_| format!("its {} has a mistake", kdasm::config::FILE_NAME))?;
    let formatted =
        kdasm::format(source, &settings.format).map_err(|refusal| refusal.to_string())?;
    if formatted == source.text() {
        return Ok(Some(Vec::new()));
    }
    Ok(workspace
        .edit_of_all(source, &formatted)
        .map(|edit| vec![edit]))
}
