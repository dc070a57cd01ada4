//! Metadata whose meaning is plain, but which llvm-mc refuses.

use kdasm::{NoIncludes, Severity, Source};

use crate::command::Folder;
use crate::recorded::yaml::{CASES, block};
use crate::support::for_processor;

#[test]
fn a_warning_unless_a_release_is_chosen() {
    for (yaml, is_taken) in CASES {
        let source = Source::new("k.s", block(yaml));
        let mut options = for_processor("gfx900");
        let assembly = kdasm::assemble(&source, &options, &NoIncludes).unwrap();
        let expected = (!is_taken).then_some(Severity::Warning);
        assert_eq!(
            assembly.diagnostics().worst(),
            expected,
            "{}",
            yaml.escape_ascii()
        );
        options.llvm = Some("22".parse().unwrap());
        let strict = kdasm::assemble(&source, &options, &NoIncludes);
        assert_eq!(strict.is_ok(), is_taken, "{}", yaml.escape_ascii());
    }
}

#[test]
fn check_points_at_the_tab() {
    let folder = Folder::with(&[("k.s", include_bytes!("../inputs/checks/yaml-tab.s"))]);
    let lenient = folder.run("check k.s --mcpu=gfx900");
    lenient.refuses(0, "warning[yaml-syntax]");
    lenient.refuses(0, "k.s:7:1");
    let strict = folder.run("check k.s --mcpu=gfx900 --llvm 22");
    strict.refuses(1, "error[yaml-syntax]");
    strict.refuses(1, "k.s:7:1");
}
