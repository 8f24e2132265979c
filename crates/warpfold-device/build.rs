//! Tells the build scripts of kernel crates where this crate's sources are.

fn main() {
    let root = std::env::var("CARGO_MANIFEST_DIR").expect("set by cargo");
    println!("cargo::metadata=root={root}");
    // By its whole path, so that this runs again in a checkout that was copied with its builds.
    println!("cargo::rerun-if-changed={root}/build.rs");
}
