use super::Sources;

/// Each file's module, and its text.
const FILES: &[(&str, &str)] = &[
    ("kernels", "mod families; device::kernels! { #![panics(trap)] pub struct Table; }"),
    ("kernels::families", "mod scan; mod sort;"),
    ("kernels::families::scan", "use device::Scan; line!(Scan<u32>);"),
    ("kernels::families::sort", "use device::Sort; line!(Sort<u32>);"),
    (
        "0",
        "mod number; mod scan; mod sort; mod unnamed; mod warp; pub use scan::Scan; pub use sort::Sort;
         #[cfg(not(target_arch = \"nvptx64\"))] mod host;
         #[macro_export] macro_rules! kernels { () => { trap() } }
         pub trait Kernel { fn run(&self); }",
    ),
    ("0::host", "impl Kernel for u8 { fn run(&self) { emulate() } }"),
    ("0::number", "pub trait Number { fn twice(self) -> Self; }"),
    (
        "0::scan",
        "use crate::{Kernel, number::Number as _, warp::{self, Warp}}; pub struct Scan<T>(T, Warp);
         impl<T> Kernel for Scan<T> { fn run(&self) { warp::scan(self.0.twice() + self.1.lane()) } }
         #[cfg(test)] mod tests { fn checks() {} }",
    ),
    (
        "0::sort",
        "use crate::{Kernel, warp::Warp}; pub struct Sort<T>(T, Warp); const DIGITS: u32 = 256;
         impl<T> Kernel for Sort<T> { fn run(&self) { self.1.vote(DIGITS) } }",
    ),
    (
        "0::unnamed",
        "use crate::number::Number;
         macro_rules! numbers { ($t:ty) => { impl Number for $t { fn twice(self) -> $t { 2 * self } } } }
         numbers!(u32);",
    ),
    (
        "0::warp",
        "pub struct Warp; pub fn scan(item: u32) { shuffle(item) }
         impl Warp { fn lane(&self) { laneid() } fn vote(&self, digit: u32) { ballot() } }
         impl core::ops::Neg for Warp { fn neg(self) { negate() } }",
    ),
];

/// The families that go stale when `old` becomes `new` everywhere, and the file `added` appears.
fn stale(old: &str, new: &str, added: &[(&str, &str)]) -> Vec<String> {
    assert!(FILES.iter().any(|(_, text)| text.contains(old)), "{old}");
    let families = |new, added| {
        let mut sources = Sources::default();
        for (module, text) in FILES.iter().chain(added) {
            let module = Vec::from_iter(module.split("::").map(str::to_owned));
            sources.add(&module, &text.replace(old, new));
        }
        sources.families()
    };
    let before = families(old, &[][..]);
    let changed = families(new, added).into_iter().filter(|family| !before.contains(family));
    changed.map(|family| family.name).collect()
}

#[test]
fn a_change_makes_just_the_families_stale_that_use_it() {
    for (old, new, expected) in [
        ("256", "128", &["sort"][..]),
        ("ballot", "match_any", &["sort"]),
        ("line!(Sort<u32>);", "line!(Sort<u32>); line!(Sort<u64>);", &["sort"]),
        ("shuffle", "shuffle_up", &["scan"]),
        ("laneid", "tid", &["scan"]),
        ("pub use scan::Scan", "pub use sort::Sort as Scan", &["scan"]),
        ("pub struct Warp;", "#[repr(C)] pub struct Warp;", &["scan", "sort"]),
        ("panics(trap)", "panics(elsewhere)", &["scan", "sort"]),
        ("{ trap() }", "{ halt() }", &["scan", "sort"]),
    ] {
        assert_eq!(stale(old, new, &[]), expected, "{new}");
    }
}

#[test]
fn code_that_is_used_without_being_named_counts() {
    assert_eq!(stale("2 * self", "self + self", &[]), ["scan"]);
    assert_eq!(stale("numbers!(u32)", "numbers!(u64)", &[]), ["scan"]);
    assert_eq!(stale("negate", "flip", &[]), ["scan", "sort"]);
}

#[test]
fn comments_host_code_and_unused_code_make_nothing_stale() {
    for (old, new) in [
        ("pub struct Warp;", "/// Lanes.\npub struct\n  Warp; // 32\n"),
        ("emulate", "interpret"),
        ("checks", "proves"),
        ("impl Warp {", "pub fn other() {} impl Warp { fn size(&self) {}"),
    ] {
        assert_eq!(stale(old, new, &[]), [""; 0], "{new}");
    }
}

#[test]
fn a_new_module_makes_nothing_stale_even_if_its_names_are_in_use() {
    let math = "use crate::{Kernel, warp::Warp}; pub fn scan() {} pub struct Sort;
        impl Kernel for Sort { fn run(&self) {} }
        pub trait Real { fn root(self); } impl Real for u32 {} impl Real for Warp {}
        macro_rules! reals { ($t:ty) => { impl Real for $t {} } } reals!(f32);";
    let declared = "mod number; pub mod math; pub use math::Real;";
    assert_eq!(stale("mod number;", declared, &[("0::math", math)]), [""; 0]);
    let family = [("kernels::families::roots", "use device::math::Real; line!(Root);")];
    assert_eq!(stale("mod sort;", "mod sort; mod roots;", &family), ["roots"]);
}
