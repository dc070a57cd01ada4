//! What `diff` found, for a pull request.

use kdasm::diff::{Pair, Verdict};

use super::comparison::{Report, reports, totals};
use super::width::Width;
use crate::console::counted;

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for words around it.
const MOST_BYTES: usize = 60_000;

/// What a name or a change is cut to.
const TEXT_WIDTH: Width = Width(200);

const HEADING: &str = "\n| Verdict | Target | Kernel | Changes |\n|---|---|---|---|\n";

pub fn render(pairs: &[Pair], demangle: bool) -> String {
    let mut text = format!("**{}**\n", totals(pairs));
    let is_reported = |pair: &&Pair| pair.verdict() != Verdict::Unchanged;
    let mut left = pairs.iter().filter(is_reported).count();
    if left > 0 {
        text += HEADING;
    }
    for row in reports(pairs, demangle).map(row) {
        if text.len() + row.len() > MOST_BYTES {
            return format!("{text}\nNo room for {}.\n", counted(left, "more kernel"));
        }
        text += &row;
        left -= 1;
    }
    text
}

fn row(report: Report) -> String {
    let details: Vec<String> = report.details.into_iter().map(code).collect();
    let (verdict, details) = (report.verdict, details.join("<br>"));
    let (target, name) = (code(report.target), code(report.name));
    format!("| {verdict} | {target} | {name} | {details} |\n")
}

/// In a code span, nothing is markup, a link or a mention. Only these two characters could end it.
fn code(printable: String) -> String {
    if printable.is_empty() {
        return printable;
    }
    let text = TEXT_WIDTH.cut(printable);
    format!("`{}`", text.replace('`', r"\u{60}").replace('|', r"\u{7c}"))
}
