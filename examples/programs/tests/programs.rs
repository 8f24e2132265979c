//! Runs each program, which checks its own results, and reads what it printed.

use std::process::Command;

use warpfold::{Device, DeviceOptions, Error, Runtime};

/// The program's output if it succeeds, else its error.
fn example(arguments: &str) -> Result<String, String> {
    let mut program = Command::new(env!("CARGO_BIN_EXE_example"));
    let output = program.args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn the_lookups_give_the_cpus_checksum_on_every_run_and_the_kernel_prints() {
    let output = example("lookup").unwrap();
    assert_eq!(output.matches("as on the CPU").count(), 3, "{output}");
    // SplitMix64 from seed 0 starts with 0xe220a8397b1dcdaf.
    assert!(output.contains("\nlookup 0: energy 0.883311 lies before point"), "{output}");
}

#[test]
fn a_table_too_big_for_the_card_gives_needed_and_free_bytes() {
    let error = example("lookup 1000000000000").unwrap_err();
    assert!(error.contains("8000000000000 bytes are needed, and"), "{error}");
    assert!(error.contains("are free"), "{error}");
}

#[test]
fn a_card_that_cannot_run_the_kernels_is_named_as_the_cause() {
    let mut options = DeviceOptions::new(Runtime::Emulator);
    options.emulator_compute_capability = (6, 1);
    let error = Device::open(&options).unwrap_err();
    assert!(matches!(error, Error::CardTooOld { compute_capability: (6, 1), .. }), "{error}");
}

#[test]
fn items_of_3_16_and_40_bytes_are_scanned_in_order() {
    for size in [1, 1337, 50_000] {
        assert!(example(&format!("recurrence {size}")).unwrap().contains("40-byte items"));
    }
}

#[test]
fn each_tile_gets_its_own_running_sums_the_short_last_one_too() {
    // Items 2048 to 2050 are 4, 5 and 6.
    assert!(example("block-sums 2051").unwrap().contains("adds up to 15\n"));
}

#[test]
fn the_line_ends_of_a_text_of_many_tiles_are_found() {
    assert!(example("line-ends 1000000").unwrap().contains("line ends in 1000000 bytes"));
}

#[test]
fn a_sum_of_ones_own_gives_the_sum() {
    assert!(example("own-sum 2").unwrap().contains("2 items add up to 2654435761"));
    assert!(example("own-sum 50000").unwrap().contains("50000 items add up to"));
}

#[test]
fn a_panic_comes_back_with_its_message_and_line_after_what_the_kernel_printed() {
    let output = example("debugging").unwrap();
    let source = include_str!("../../kernels/src/debugging.rs");
    let line = 1 + source.lines().position(|line| line.contains("assert!")).unwrap();
    let (printed, error) = output.split_once("as planned").unwrap();
    for line in ["item 0 is 0.1\n", "item 1 is 0.2\n", "item 2 is 0.3\n", "item 0 is -1e300\n"] {
        assert_eq!(printed.matches(line).count(), 1, "{output}");
    }
    let expected = format!(
        "debugging.rs:{line}:9: item 77 is 0, which has no reciprocal \
         (kernel reciprocals, block 0, thread 77"
    );
    assert!(error.contains(&expected), "{output}");
}

#[test]
#[ignore = "needs a GPU: cudarc has no emulator"]
fn cudarc_scans_its_own_buffer_between_its_own_launches() {
    assert!(example("cudarc").unwrap().contains("items are right"));
}
