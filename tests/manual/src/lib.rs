//! The README and the manual. Their snippets are this crate's doctests, and `tests/pages.rs` checks
//! what is left.

macro_rules! doctested {
    ($($module:ident: $page:literal,)*) => {
        /// The pages whose snippets are compiled and run.
        pub const DOCTESTED: &[&str] = &[$($page),*];

        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../../", $page))]
            mod $module {}
        )*
    };
}

doctested! {
    readme: "README.md",
    algebra: "docs/algebra.md",
    assembly: "docs/assembly.md",
    closures: "docs/closures.md",
    files: "docs/files.md",
    order: "docs/order.md",
    recipes: "docs/recipes.md",
    scale: "docs/scale.md",
    sort: "docs/sort.md",
    sparse: "docs/sparse.md",
}
