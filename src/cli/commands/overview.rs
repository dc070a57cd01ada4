//! The first page of help, which lists the subcommands in groups. clap has only one list.

use std::fmt::Write;

use clap::Subcommand;
use clap::builder::{StyledStr, Styles};

use super::Command;

const GROUPS: [(&str, &[&str]); 4] = [
    ("Source", &["asm", "build", "fmt", "migrate"]),
    ("Source or binaries", &["check", "show", "diff"]),
    ("Binaries", &["dump", "patch", "bundle"]),
    ("Other", &["explain", "lsp", "completions", "man"]),
];

pub fn help_template() -> StyledStr {
    let all = Command::augment_subcommands(clap::Command::new("kdasm"));
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        let _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for command in names.iter().filter_map(|name| all.find_subcommand(name)) {
            let name = command.get_name();
            let about = command.get_about().cloned().unwrap_or_default();
            let _ = writeln!(template, "  {literal}{name:<13}{literal:#}{about}");
        }
    }
    let _ = write!(
        template,
        "\n{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    template.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_subcommand_is_in_a_group() {
        let all = Command::augment_subcommands(clap::Command::new("kdasm"));
        let template = help_template().to_string();
        for command in all.get_subcommands() {
            assert!(template.contains(&format!("\n  {} ", command.get_name())));
        }
    }
}
