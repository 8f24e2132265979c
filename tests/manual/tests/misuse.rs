//! What the compiler says of closures that are wrong. `compile_fail` shows only that they are refused.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// The latest build of the library beside this program with which a right closure compiles.
fn library() -> PathBuf {
    let files =
        fs::read_dir(env::current_exe().unwrap().parent().unwrap()).unwrap().map(Result::unwrap);
    let mut builds = Vec::from_iter(files.filter(|file| {
        let name = file.file_name().into_string().unwrap();
        name.starts_with("libwarpfold-") && name.ends_with(".rlib")
    }));
    builds.sort_by_key(|file| file.metadata().unwrap().modified().unwrap());
    let right = "price.items().zip(&*amount).map(|(p, n)| p * n.cast::<f32>())";
    builds
        .iter()
        .map(|file| file.path())
        .rfind(|library| errors(library, right).is_empty())
        .unwrap()
}

/// The compiler's errors for `body`, which has a `stream` and the arrays `price` and `amount`.
fn errors(library: &Path, body: &str) -> String {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["-", "--edition=2024", "--crate-type=lib", "--emit=metadata"])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .arg(format!("--extern=warpfold={}", library.display()))
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let arguments = "stream: &Stream, price: &Buffer<f32>, amount: &mut Buffer<u32>";
    let source = format!(
        "use warpfold::*; pub fn f({arguments}) {{ _ = (stream, price, &amount); _ = {body}; }}"
    );
    rustc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    String::from_utf8(rustc.wait_with_output().unwrap().stderr).unwrap()
}

#[test]
fn a_wrong_closure_gets_a_message_that_says_what_to_write() {
    let library = library();
    for (body, expected) in [
        (
            "price.items().zip(&*amount).map(|(p, n)| p * n)",
            [
                "`Value<u32>` cannot stand for `Value<f32>`",
                "convert a symbolic value with `.cast::<T>()`",
            ],
        ),
        (
            "price.items().map(|p| p * 2_f64)",
            ["`f64` cannot stand for `Value<f32>`", "a plain number with `as`"],
        ),
        (
            "price.items().map(|p| if p.gt(0.0) { p } else { -p })",
            ["mismatched types", "expected `bool`, found `Value<bool>`"],
        ),
        (
            "price.items().filter(|p| p > 0.0)",
            ["`>` cannot be applied to type `Value<f32>`", "PartialOrd"],
        ),
        (
            "price.items().write(stream, amount)",
            ["items `Value<f32>` cannot be written to", "`.cast::<T>()`"],
        ),
        (
            "price.items().zip(price.items().filter(|p| p.gt(0.0)))",
            ["is not a sequence of items", "zip before you filter"],
        ),
    ] {
        let errors = errors(&library, body);
        for part in expected {
            assert!(errors.contains(part), "{part:?} is not in what {body} gives:\n{errors}");
        }
    }
}
