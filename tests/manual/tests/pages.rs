//! No snippet of the manual escapes the compiler, and no link leads nowhere.

use std::fs;
use std::path::{Path, PathBuf};

use warpfold_manual::DOCTESTED;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(file: impl AsRef<Path>) -> String {
    let file = root().join(file);
    fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

fn pages() -> Vec<String> {
    let names = root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let docs = names.map(|name| format!("docs/{}", name.display()));
    let readmes = ["README.md", "benches/README.md"].map(String::from);
    docs.filter(|name| name.ends_with(".md")).chain(readmes).collect()
}

/// The text outside the fences.
fn prose(page: &str) -> String {
    page.split("\n```").step_by(2).collect()
}

/// Each fence's language and text.
fn fences(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|fence| fence.split_once('\n'))
}

/// Whether `source` has the lines of `excerpt` in order, with gaps only where that says `// ...`.
/// Indentation, blank lines and the marks of a crate's doc comment do not count.
fn is_excerpt(excerpt: &str, source: &str) -> bool {
    let plain = |text: &str| {
        let lines = text.lines().map(|line| line.trim_start_matches("//!").trim());
        String::from_iter(lines.filter(|line| !line.is_empty()).flat_map(|line| ["<", line, ">"]))
    };
    let source = plain(source);
    let after = |rest, run| str::split_once(rest, run).map(|(_, rest)| rest);
    plain(excerpt).split("<// ...>").try_fold(source.as_str(), after).is_some()
}

/// The anchors of a page's headings, as GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !(letter.is_alphanumeric() || "-_".contains(letter)), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn an_excerpt_has_whole_lines_in_order_and_marks_its_gaps() {
    let source = "one\n    two\n\nthree\n";
    assert!(is_excerpt("two\nthree", source) && is_excerpt("one\n// ...\nthree", source));
    for wrong in ["one\nthree", "three\n// ...\none", "tw", "four"] {
        assert!(!is_excerpt(wrong, source), "{wrong}");
    }
}

#[test]
fn every_rust_snippet_is_a_doctest_or_an_excerpt_of_the_file_that_it_names() {
    let mut excerpts = 0;
    for page in pages() {
        for (language, code) in fences(&read(&page)) {
            assert!(!language.is_empty(), "{page} names no language for:\n{code}");
            if let Some((file, code)) =
                code.strip_prefix("// From ").and_then(|rest| rest.split_once('\n'))
            {
                assert!(is_excerpt(code, &read(file)), "{page} has what {file} lacks:\n{code}");
                excerpts += 1;
            } else if language.starts_with("rust") {
                let doctest = language == "rust" && DOCTESTED.contains(&page.as_str());
                assert!(doctest, "nothing compiles this in {page}:\n{code}");
            }
        }
    }
    assert!(excerpts > 0);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages() {
        let (path, text) = (root().join(&page), prose(&read(&page)));
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || anchors(&read(&file)).iter().any(|own| own == anchor);
            if !file.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{page}: {target}"));
            }
            links += 1;
        }
    }
    assert!(links > 0 && broken.is_empty(), "{broken:#?}");
}
