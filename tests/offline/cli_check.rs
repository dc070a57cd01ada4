//! `kdasm check`: what it reads, how it reports, and what it fixes.

use crate::bundles::plain;
use crate::command::{Folder, LEGACY, MODERN, code_object};
use crate::support::snapshot;

/// The metadata asks for more LDS than the included descriptor gives.
fn project() -> Folder {
    let (descriptors, metadata) = MODERN.split_at(MODERN.find(".amdgpu_metadata").unwrap());
    Folder::with(&[
        (
            "k/a b.s",
            format!(".include \"descriptors.inc\"\n{metadata}").as_bytes(),
        ),
        (
            "k/descriptors.inc",
            descriptors.replace("size 512", "size 256").as_bytes(),
        ),
        ("clean.s", MODERN.as_bytes()),
    ])
}

#[test]
fn reports_come_in_three_forms() {
    let folder = project();
    let human = folder.run("check k clean.s");
    assert_eq!(human.exits(1), "");
    snapshot("cli_check_human", &human.stderr);

    let json = folder.run("check k --emit json");
    assert_eq!(json.stderr, "");
    snapshot("cli_check_json", &json.exits(1));

    let run = &folder.run("check k --emit sarif").json(1)["runs"][0];
    assert_eq!(
        run["tool"]["driver"]["rules"].as_array().unwrap().len(),
        kdasm::rules().count()
    );
    snapshot("cli_check_sarif", &format!("{:#}", run["results"]));
}

#[test]
fn flags_decide_what_fails() {
    let folder = project();
    let undescribed = &MODERN[..MODERN.find(".amdgpu_metadata").unwrap()];
    folder.run("check k --allow lds-size").exits(0);
    folder
        .run("check k --allow lds-sise")
        .refuses(2, "lds-size");
    folder
        .pipe(undescribed.as_bytes(), "check -")
        .refuses(0, "warning[missing-metadata]");
    folder
        .pipe(undescribed.as_bytes(), "check - --deny-warnings")
        .exits(1);
    folder.run("check - --fix").refuses(2, "needs a file");
    folder.run("check absent.s k").refuses(1, "error[lds-size]");
}

#[test]
fn a_fix_is_saved_in_the_include_that_holds_the_mistake() {
    let with_count = |count: &str| {
        LEGACY
            .replace("user_sgpr_count = 2", count)
            .replace('\n', "\r\n")
            .into_bytes()
    };
    let folder = Folder::with(&[
        ("k/a.s", b".include \"header.inc\""),
        ("k/b.s", b".include \"../k/header.inc\""),
        ("k/header.inc", &with_count("user_sgpr_count = 0")),
    ]);
    folder.run("check k").exits(1);
    let run = folder.run("check k --fix");
    run.exits(0);
    assert_eq!(run.stderr.matches("note: fixed").count(), 1);
    assert_eq!(
        folder.read("k/header.inc"),
        with_count("user_sgpr_count = 2")
    );
}

#[test]
fn a_finding_in_a_binary_names_its_entry() {
    let wrong = code_object(&MODERN.replace("size 512", "size 256"));
    let file = plain(&[("hip-amdgcn-amd-amdhsa--gfx906", &wrong)]);
    let folder = Folder::with(&[("k/fat.co", &file)]);
    folder.run("check k").refuses(
        1,
        "error[lds-size]: k/fat.co: bundle 0, hip-amdgcn-amd-amdhsa--gfx906: ",
    );
    assert_eq!(
        folder.pipe(&file, "check - --emit json").json(1)["diagnostics"][0]["file"],
        "<stdin>"
    );
}

#[test]
fn the_deepest_nesting_fits_a_worker_thread() {
    let text = format!(
        ".macro m\n.set a, {}1{}\nm\n.endm\nm\n",
        "(".repeat(127),
        ")".repeat(127)
    );
    let folder = Folder::with(&[("a.s", text.as_bytes()), ("b.s", b".include \"b.s\"")]);
    let run = folder.run("check a.s b.s -mcpu=gfx900");
    run.exits(1);
    assert_eq!(run.stderr.matches("error[limit]").count(), 2);
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let wrong = MODERN.replace("size 512", "size 256");
    let folder = Folder::with(&[
        ("k.o", &code_object(&wrong)),
        ("k.s", b".error \"{0} [a](b)\""),
    ]);
    let run = &folder
        .run("check k.o k.s -mcpu=gfx900 --emit sarif")
        .json(1)["runs"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    for rule in rules {
        for part in ["shortDescription", "fullDescription"] {
            let length = rule[part]["text"].as_str().unwrap().len();
            assert!((1..=1024).contains(&length), "{rule}");
        }
        assert!(rule["help"]["text"].is_string(), "{rule}");
    }
    let [of_binary, of_source] = &run["results"].as_array().unwrap()[..] else {
        panic!("{run}")
    };
    for result in [of_binary, of_source] {
        assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]));
        assert_eq!(
            result["locations"][0]["physicalLocation"]["region"]["startLine"],
            1
        );
    }
    let message = of_source["message"]["text"].as_str().unwrap();
    assert!(message.contains(r"{{0}} [a\](b)"), "{message}");
}

#[test]
fn a_kernarg_size_that_is_not_given_is_one_note_for_a_run() {
    let text = include_str!("../inputs/silent/kernarg-size-zero.s");
    let two_kernels = text.to_owned() + &text.replace("probe", "other");
    let folder = Folder::with(&[("a.s", two_kernels.as_bytes()), ("b.s", text.as_bytes())]);
    let line = "check . -mcpu=gfx906 --deny-warnings";
    let report = folder.run(&format!("{line} --emit json")).json(0);
    let [only] = &report["diagnostics"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!([&only["severity"], &only["code"]], ["note", "kernarg-size"]);

    folder.run(&format!("{line} --fix")).exits(0);
    assert_eq!(folder.run(line).stderr, "");
}
