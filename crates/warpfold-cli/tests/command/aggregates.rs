//! Products, statistics and complex items in `scan` and `reduce`.

use warpfold_files::{Complex, Item};

use crate::support::{Expect, Folder};

#[track_caller]
fn output<T: Item>(folder: &Folder, words: &str) -> Vec<T> {
    folder.warpfold(&format!("{words} in.npy --out out.npy --emulator-checks")).json();
    folder.read("out.npy")
}

#[test]
fn products_and_statistics_give_what_numpy_does() {
    let folder = Folder::new();
    folder.write("in.npy", &[100_i8, -5, 3, 2]);
    assert_eq!(output::<i8>(&folder, "scan --op product"), [100, 12, 36, 72]);
    assert_eq!(
        output::<i64>(&folder, "scan --op product --exclusive --output-type i64"),
        [1, 100, -500, -1500]
    );
    assert_eq!(output::<i32>(&folder, "reduce --op product --output-type i32"), [-3000]);
    assert_eq!(output::<f64>(&folder, "reduce --op mean"), [25.0]);
    assert_eq!(output::<f64>(&folder, "reduce --op var"), [1884.5]);
    assert_eq!(output::<f64>(&folder, "reduce --op var --ddof 2"), [3769.0]);
    assert_eq!(output::<f64>(&folder, "scan --op logsumexp"), [100.0; 4]);

    folder.write("in.npy", &[1000.0_f32, 1000.0, 3.0]);
    folder.write("o.npy", &[0_u8, 2, 2, 3]);
    let expected = [1000.0 + std::f32::consts::LN_2, f32::NEG_INFINITY, 3.0];
    assert_eq!(output::<f32>(&folder, "reduce --op logsumexp --offsets o.npy"), expected);
    assert_eq!(
        format!(
            "{:?}",
            output::<f64>(&folder, "reduce --op mean --offsets o.npy --output-type f64")
        ),
        "[1000.0, NaN, 3.0]"
    );

    folder.write::<f32>("in.npy", &[]);
    assert_eq!(output::<f32>(&folder, "reduce --op product"), [1.0]);
    assert_eq!(output::<f32>(&folder, "scan --op product"), [0.0_f32; 0]);
}

#[test]
fn complex_items_are_scanned_and_reduced() {
    let (folder, z) = (Folder::new(), Complex::new(1.0_f64, 2.0));
    folder.write("in.npy", &[z; 600]);
    assert_eq!(output::<Complex<f64>>(&folder, "reduce"), [Complex::new(600.0, 1200.0)]);
    let sums = Vec::from_iter((1..=600).map(|count| z * f64::from(count)));
    assert_eq!(output::<Complex<f64>>(&folder, "scan"), sums);
    assert_eq!(output::<Complex<f64>>(&folder, "scan --memory-budget 8000"), sums);
    assert_eq!(output::<f64>(&folder, "reduce --op var"), [0.0]);
    assert_eq!(
        folder.warpfold("reduce in.npy --out out.npy --op mean").json()["value"],
        serde_json::json!([1.0, 2.0])
    );
}

#[test]
fn a_budget_carries_the_whole_state_between_pieces() {
    let (folder, items) =
        (Folder::new(), Vec::from_iter((0..30_000_u32).map(|i| i.wrapping_mul(2_654_435_761) | 1)));
    folder.write("in.npy", &items);
    folder.write("o.npy", &[0, 10, 20, 29_000, 30_000]);
    let streamed = |words: &str| {
        let report =
            folder.warpfold(&format!("{words} in.npy --out out.npy --memory-budget 20kB")).json();
        assert!(report["peak_device_bytes"].as_u64().unwrap() <= 20_000, "{report}");
    };
    let running = |product: &mut u32, &item: &u32| {
        Some(std::mem::replace(product, product.wrapping_mul(item)))
    };
    streamed("scan --op product --exclusive");
    assert_eq!(folder.read::<u32>("out.npy"), Vec::from_iter(items.iter().scan(1, running)));

    streamed("reduce --op var --offsets o.npy");
    for (found, range) in
        folder.read::<f64>("out.npy").into_iter().zip([0..10, 10..20, 20..29_000, 29_000..30_000])
    {
        let (wide, len) =
            (|| items[range.clone()].iter().map(|&item| f64::from(item)), range.len() as f64);
        let mean = wide().sum::<f64>() / len;
        let expected = wide().map(|item| (item - mean).powi(2)).sum::<f64>() / len;
        assert!((found / expected - 1.0).abs() < 1e-12, "{found} is not {expected}");
    }
}

#[test]
fn options_that_do_not_apply_are_refused() {
    let folder = Folder::new();
    let error = |words: &str| folder.warpfold(&format!("{words} in.npy --out out.npy")).error();
    folder.write("in.npy", &[1_u8]);
    assert_eq!(error("reduce --op mean --ddof 1"), "--ddof is for --op var, and --op is mean");
    assert_eq!(
        error("reduce --op mean --output-type u8"),
        "--output-type is u8, but --op mean of u8 gives f64"
    );
    folder.write("in.npy", &[Complex::new(1.0_f32, 0.0)]);
    assert_eq!(error("scan --op max"), "--op is max, but complex items have no order");
    assert_eq!(
        error("scan --output-type f32"),
        "--output-type is f32, but --op sum of complex f32 gives complex f32"
    );
    assert_eq!(error("sort"), "in.npy: header: the items are complex f32, which have no order");
}
