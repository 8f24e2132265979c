//! The rules that let rustc's back end and rust-cuda's compile the same device code, as far as
//! reading the source and the PTX can check them. `docs/rust-cuda.md` gives their reasons.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::root;

/// Text that no device code may hold, and what to write in its place.
const FORBIDDEN: &[(&str, &str)] = &[
    ("bar.sync", "use `barrier.sync`, which survives being copied"),
    ("arch::nvptx", "use `simt`: rust-cuda lacks these intrinsics"),
    ("sync::atomic", "use the atomics of `Global`: `core`'s lose their ordering"),
    ("deny(warnings)", "rust-cuda's flags cause warnings"),
    (".mul_add(", "use `math::mul_add`: `core` has none"),
];

/// Fails if the device crate or a crate in `kernel_folders` breaks a rule.
pub fn check_sources<'a>(kernel_folders: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut folders = Vec::from_iter(kernel_folders.map(|folder| root().join(folder).join("src")));
    folders.push(root().join("crates/warpfold-device/src"));
    let mut problems = Vec::new();
    while let Some(path) = folders.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                folders.push(entry?.path());
            }
            continue;
        }
        for (number, line) in (1..).zip(fs::read_to_string(&path)?.lines()) {
            let place = |problem| format!("{}:{number}: {problem}", path.display());
            problems.extend(source_problem(&path, line).map(place));
        }
    }
    ensure!(problems.is_empty(), "device code is not portable:\n{}", problems.join("\n"));
    Ok(())
}

fn source_problem(file: &Path, line: &str) -> Option<&'static str> {
    let code = line.split("//").next().unwrap_or("");
    let has = |text: &str| code.contains(text);
    if let Some((_, advice)) = FORBIDDEN.iter().find(|(text, _)| has(text)) {
        Some(advice)
    } else if has("asm!") && !file.parent().is_some_and(|folder| folder.ends_with("simt/ptx")) {
        Some("inline PTX belongs in simt/ptx, so that the emulator has a twin of it")
    } else if has("target_feature = \"sm_") && !has("target_feature = \"compute_") {
        Some("test for `compute_*` too: rust-cuda has no `sm_*` features")
    } else if (has("#[panic_handler]") || has("\"ptx-kernel\"")) && !file.ends_with("kernel.rs") {
        Some("let `kernels!` write entry points and the panic handler")
    } else {
        None
    }
}

/// The first rule that a kernel's module breaks.
pub fn ptx_problem(module: &str) -> Option<String> {
    let signature = module.split_once(".entry").and_then(|(_, rest)| rest.split_once(')'));
    if signature.is_none_or(|(signature, _)| signature.matches(".param").count() > 1) {
        return Some("a kernel takes one struct".to_owned());
    }
    if module.contains("warpfold_mailbox") {
        return Some(
            "it holds formatting code: start its table with `#![panics(trap)]`".to_owned(),
        );
    }
    module.split([';', '{', '}', '\n']).find_map(|statement| {
        let instruction = statement.split_whitespace().find(|word| !word.starts_with('@'))?;
        let has = |parts: &[&str]| instruction.split('.').any(|part| parts.contains(&part));
        let in_a_space = has(&["global", "shared", "param", "local", "const"]);
        let problem = match instruction.split('.').next()? {
            "bar" if !has(&["warp"]) => "is wrong if it is copied into both arms of a branch",
            "ld" | "st" | "atom" | "red" if !in_a_space => "names no address space",
            "atom" | "red" if !has(&["relaxed"]) => "has lost its ordering",
            "popc" | "clz" | "brev" if has(&["b64"]) => "is miscompiled by rust-cuda: see `thread`",
            "fma" => "is fused, and the emulator's would not be",
            _ => return None,
        };
        Some(format!("`{instruction}` {problem}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_finds_its_fault_in_source() {
        let problem = |line| source_problem(Path::new("src/warp/scan.rs"), line);
        for line in [
            "use core::sync::atomic::AtomicU32;",
            "core::arch::nvptx::_syncthreads();",
            "ptx!(\"bar.sync 0;\");",
            "asm!(\"trap;\")",
            "#[cfg(target_feature = \"sm_90\")]",
            "#[panic_handler]",
            "#![deny(warnings)]",
            "a.mul_add(b, c)",
        ] {
            assert!(problem(line).is_some(), "{line}");
            assert_eq!(source_problem(Path::new("lib.rs"), &format!("// {line}")), None);
        }
        assert_eq!(source_problem(Path::new("src/simt/ptx/mod.rs"), "asm!(\"trap;\")"), None);
    }

    #[test]
    fn each_rule_finds_its_fault_in_ptx() {
        let problem =
            |body| ptx_problem(&format!(".entry k(\n.param .b8 p[8]\n)\n{{\n{body}\n}}\n"));
        for body in [
            "bar.sync 0;",
            "@%p1 ld.b32 %r1, [%rd1];",
            "{ .reg .b64 w; st.relaxed.gpu.b64 [%rd1], w; }",
            "atom.global.add.u32 %r1, [%rd1], 1;",
            "fma.rn.f32 %r1, %r2, %r3, %r4;",
            "popc.b64 %r1, %rd1;",
            "mov.u64 %rd1, warpfold_mailbox;",
        ] {
            assert!(problem(body).is_some(), "{body}");
        }
        assert_eq!(problem("barrier.sync 0; bar.warp.sync -1; ld.global.b32 %r1, [%rd1];"), None);
        assert!(ptx_problem(".entry k(\n.param .b64 a,\n.param .b64 b\n)\n{\n}\n").is_some());
    }
}
