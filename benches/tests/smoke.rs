//! Runs the benchmarks' own side, tiny, on the emulator.

use std::process::Command;

/// Whether the program succeeded, and what it printed.
fn benches(arguments: &str) -> (bool, String) {
    let mut program = Command::new(env!("CARGO_BIN_EXE_warpfold-benches"));
    program.args(arguments.split(' ')).args(["--smoke", "--timeout=300"]);
    let output = program.args(["--out", env!("CARGO_TARGET_TMPDIR")]).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn every_row_runs() {
    let ((_, names), (succeeded, text)) = (benches("list"), benches("once"));
    assert!(succeeded && names.lines().count() > 10, "{text}");
    assert!(names.lines().all(|name| text.contains(&format!("{name} ran on emulator"))), "{text}");
}

#[test]
fn the_table_names_its_device_and_a_filter_that_matches_nothing() {
    let (succeeded, text) = benches("table scan/i32/2^10 first-call nothing");
    assert!(!succeeded && text.contains("no row matches \"nothing\""), "{text}");
    assert!(text.starts_with("emulator") && text.contains("\nscan/i32/2^10 "), "{text}");
    assert!(text.contains("\nfirst-call ") && !text.contains("FAILED"), "{text}");
}

#[test]
fn tuning_goes_on_after_a_refused_tuning() {
    let (succeeded, text) = benches("tune scan/i32/2^10 --threads 33,64 --shared-kib 8");
    assert!(succeeded && text.contains("threads=33 refused"), "{text}");
    assert!(text.contains("best: threads=64 8K"), "{text}");
}

#[test]
fn a_failed_row_does_not_stop_the_next() {
    let (succeeded, text) = benches("tune scan/i32/2^10 scan/i32/2^16 --threads 33");
    assert!(!succeeded && text.contains("scan/i32/2^16 FAILED"), "{text}");
    assert!(text.contains("2 rows failed"), "{text}");
}

#[test]
fn a_seed_draws_the_same_cases_of_every_family_and_they_run() {
    let list = |seed| benches(&format!("list --seed {seed} --cases 80")).1;
    let (names, (succeeded, text)) = (list(1), benches("sweep --seed 1 --cases 80"));
    assert!(names == list(1) && names != list(2) && names.lines().count() == 80);
    for family in
        ["scan", "reduce", "segmented-scan", "by-key", "select", "sort", "transform", "algebra"]
    {
        assert!(names.lines().any(|name| name.starts_with(family)), "{family}");
    }
    assert!(succeeded && text.contains("80 rows in"), "{text}");
}
