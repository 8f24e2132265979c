//! Cuts a crate's PTX into one module for each kernel, so that a first call compiles only its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::registers;

/// How the names start that the compiler gives to functions and constants.
const HASHED: [&str; 5] = ["_R", "_ZN", "anon_$_", "alloc_", "__unnamed_"];

/// What the compiler numbers: stack frames, jump tables and the signatures of indirect calls.
const COUNTED: [&str; 3] = ["__local_depot", "$L_brx_", "prototype_"];

/// A top-level declaration or definition.
struct Item {
    text: String,
    /// None for the directives that every module needs.
    name: Option<String>,
    is_entry: bool,
}

/// Each kernel's name and module: its entry and all that it refers to, without comments.
pub fn modules(ptx: &str) -> BTreeMap<String, String> {
    let items = items(ptx);
    let mut named: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        named.entry(item.name.as_deref().unwrap_or("")).or_default().push(index);
    }
    let module = |entry: usize| {
        let mut needed = BTreeSet::from_iter(named.get("").into_iter().flatten().copied());
        let mut pending = vec![entry];
        while let Some(index) = pending.pop() {
            if needed.insert(index) {
                pending
                    .extend(words(&items[index].text).filter_map(|word| named.get(word)).flatten());
            }
        }
        let needed = Vec::from_iter(needed.into_iter().map(|index| &items[index]));
        let module = String::from_iter(needed.iter().map(|item| item.text.as_str()));
        // Bulk copies need PTX 8.0, which rustc can be asked for only through an unstable feature.
        let module = module.replacen(".version 7.8\n", ".version 8.0\n", 1);
        renumber(&rename(module, &needed))
    };
    let entries = items.iter().enumerate().filter(|(_, item)| item.is_entry);
    entries.filter_map(|(index, item)| Some((item.name.clone()?, module(index)))).collect()
}

/// The identifiers in `text`: neither directives, registers nor numbers.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || "_$.%".contains(c)))
        .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || "_$".contains(c)))
}

/// An instruction in place of the compiler's remark that a register has no value from here on, as with
/// the payload of a `None`. Without one, `ptxas` holds a register for it from the kernel's start.
fn definition(line: &str) -> Option<String> {
    let register = line.trim().strip_prefix("// implicit-def: ")?;
    let kind = match register.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "%p" => "pred",
        "%rs" => "b16",
        "%r" | "%f" => "b32",
        "%rd" | "%fd" => "b64",
        _ => return None,
    };
    Some(format!("mov.{kind} {register}, 0;"))
}

fn items(ptx: &str) -> Vec<Item> {
    let (mut items, mut text, mut depth) = (Vec::new(), String::new(), 0);
    for line in ptx.lines() {
        let definition = definition(line);
        let line = definition.as_deref().unwrap_or(line.split("//").next().unwrap_or("").trim());
        if line.is_empty() || line.starts_with("/*") && line.ends_with("*/") {
            continue;
        }
        text.extend(line.split_whitespace().flat_map(|word| [word, " "]));
        text.pop();
        text.push('\n');
        depth = depth + line.matches('{').count() - line.matches('}').count();
        let is_header =
            [".version", ".target", ".address_size"].iter().any(|start| line.starts_with(start));
        if is_header || depth == 0 && line.ends_with([';', '}']) {
            // A function's result is declared before its name.
            let name =
                words(&text).find(|word| !word.starts_with("func_retval")).filter(|_| !is_header);
            let is_entry = text.lines().next().is_some_and(|first| first.contains(".entry"));
            items.push(Item {
                name: name.map(str::to_owned),
                is_entry,
                text: registers::renamed(&std::mem::take(&mut text)),
            });
        }
    }
    items
}

/// Numbers the symbols whose names hold a hash, which changes with the compiler's installation and
/// with code that the kernel does not use.
fn rename(mut module: String, items: &[&Item]) -> String {
    let own = items.iter().filter(|item| !item.is_entry && !item.text.starts_with(".extern"));
    let mut names = Vec::from_iter(own.filter_map(|item| item.name.as_deref()));
    let mut seen = BTreeSet::new();
    names.retain(|name| HASHED.iter().any(|start| name.starts_with(start)) && seen.insert(*name));
    let mut names = Vec::from_iter(names.into_iter().enumerate());
    // One name may start with another, and a function's parameters start with its name.
    names.sort_by_key(|(_, name)| Reverse(name.len()));
    for (number, name) in names {
        module = module.replace(name, &format!("$symbol{number}"));
    }
    module
}

/// Counts from zero what the compiler counts through the whole crate, so that one kernel does not
/// change with another.
fn renumber(module: &str) -> String {
    // A label's scope is its function, so the function's number can go.
    let mut module = replace_numbers(module, "$L__BB", |_| "$L".to_owned());
    for prefix in COUNTED {
        let mut numbers = HashMap::new();
        module = replace_numbers(&module, prefix, |old| {
            let next = numbers.len();
            format!("{prefix}{}", numbers.entry(old.to_owned()).or_insert(next))
        });
    }
    module
}

/// Replaces each `prefix` that digits follow, and those digits.
fn replace_numbers(text: &str, prefix: &str, mut new: impl FnMut(&str) -> String) -> String {
    let mut parts = text.split(prefix);
    let mut result = parts.next().unwrap_or("").to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        match &part[..part.len() - rest.len()] {
            "" => result.push_str(prefix),
            digits => result.push_str(&new(digits)),
        }
        result.push_str(rest);
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_module_holds_its_entry_and_what_that_refers_to() {
        let ptx = ".version 7.0\n.target sm_75\n.func (.param .b32 func_retval0) helper\n()\n;\n\
            .global .b8 table[2] = {1, 2};\n\
            .visible .entry first()\n{\n\tcall helper; // why\n$L__BB7_1:\n}\n\
            .visible .entry second()\n{\n{ ret; }\n}\n\
            .func (.param .b32 func_retval0) helper()\n{\nmov.u64 %rd1, table;\n}\n";
        let modules = super::modules(ptx);
        assert_eq!(modules.keys().collect::<Vec<_>>(), ["first", "second"]);
        assert_eq!(
            modules["second"],
            ".version 7.0\n.target sm_75\n.visible .entry second()\n{\n{ ret; }\n}\n"
        );
        let first = &modules["first"];
        assert!(
            first.contains("table[2]") && first.contains("%rd1, table") && first.contains("$L_1:")
        );
        assert!(!first.contains("second") && !first.contains("why"));
    }

    #[test]
    fn a_register_with_no_value_is_given_one() {
        let ptx = ".entry k()\n{\n   // implicit-def: %rd7\n// implicit-def: %p1\n// a remark\n}\n";
        assert_eq!(
            super::modules(ptx)["k"],
            ".entry k()\n{\nmov.b64 %rd7, 0;\nmov.pred %p1, 0;\n}\n"
        );
    }

    #[test]
    fn a_module_is_the_same_whatever_the_crate_around_it() {
        let module = |hash: &str, number: u32| {
            let ptx = format!(
                ".extern .func _Routside();\n.func _R{hash}(.param .b32 _R{hash}_param_0)\n{{\n}}\n\
                 .func _R{hash}2()\n{{\n}}\n.visible .entry k()\n{{\n.local .b8 __local_depot{number}[8];\n\
                 $L_brx_{number}: .branchtargets $L__BB{number}_2;\ncall _R{hash}, _R{hash}2, _Routside;\n}}\n"
            );
            super::modules(&ptx).remove("k").unwrap()
        };
        let first = module("a1", 3);
        assert_eq!(first, module("b22", 41));
        assert!(first.contains("$symbol0_param_0"), "{first}");
        assert!(first.contains("call $symbol0, $symbol1, _Routside;"), "{first}");
    }
}
