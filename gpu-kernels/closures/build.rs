//! Links the PTX that `cargo xtask ptx` made.

fn main() {
    warpfold_build::use_prebuilt("ptx");
}
