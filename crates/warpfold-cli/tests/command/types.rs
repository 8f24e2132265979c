//! Item types that need care: `bool`, and floats narrower than their sums.

use std::fs;

use warpfold_files::{Order, bf16, f16, npy};

use crate::support::{Expect, Folder};

impl Folder {
    /// Writes `items` under another NumPy type of their size.
    fn write_as<T: warpfold_files::Item>(&self, name: &str, items: &[T], (from, to): (&str, &str)) {
        self.write(name, items);
        let mut bytes = fs::read(self.0.join(name)).unwrap();
        let at = bytes.windows(2).position(|code| code == from.as_bytes()).unwrap();
        bytes[at..at + 2].copy_from_slice(to.as_bytes());
        fs::write(self.0.join(name), bytes).unwrap();
    }

    fn truths(&self, name: &str) -> Vec<u8> {
        let reader = npy::Reader::open(self.0.join(name)).unwrap();
        assert!(reader.header().is_bool());
        let len = reader.header().len() as usize;
        let bytes = fs::read(self.0.join(name)).unwrap();
        bytes[bytes.len() - len..].to_vec()
    }
}

#[test]
fn a_sum_of_bool_counts_in_i64() {
    let folder = Folder::new();
    // NumPy takes any byte but zero as true.
    for byte in [1_u8, 200] {
        folder.write_as("in.npy", &[byte; 1000], ("u1", "b1"));
        let report = folder.warpfold("reduce in.npy --out out.npy").json();
        assert_eq!((&report["value"], &report["type"]), (&1000.into(), &"bool".into()));
        assert_eq!(folder.read::<i64>("out.npy"), [1000]);
    }
    folder.warpfold("scan in.npy --out out.npy --memory-budget 4kB").json();
    assert_eq!(folder.read::<i64>("out.npy"), Vec::from_iter(1..=1000));
    folder.warpfold("reduce in.npy --out out.npy --output-type u32").json();
    assert_eq!(folder.read::<u32>("out.npy"), [1000]);
    let error = folder.warpfold("reduce in.npy --offsets in.npy --out out.npy").error();
    assert_eq!(error, "in.npy: header: the offsets are bool, but must be integers");
}

#[test]
fn bool_stays_bool_in_minima_sorts_and_conversions() {
    let folder = Folder::new();
    folder.write_as("in.npy", &[1_u8, 0, 7, 0], ("u1", "b1"));
    folder.warpfold("scan in.npy --op min --exclusive --out out.npy").json();
    assert_eq!(folder.truths("out.npy"), [1, 1, 0, 0]);
    folder.warpfold("sort in.npy --descending --out out.npy --indices i.npy").json();
    assert_eq!(folder.truths("out.npy"), [1, 1, 0, 0]);
    assert_eq!(folder.read::<i64>("i.npy"), [0, 2, 1, 3]);

    let mask = [1, 0, 0, 1].map(warpfold_files::Bool);
    npy::write(folder.0.join("a.npy"), &[2, 2], Order::RowMajor, &mask).unwrap();
    assert_eq!(folder.warpfold("convert a.npy a.npz").json()["type"], "bool");
    folder.warpfold("convert a.npz out.npy").json();
    assert_eq!(folder.truths("out.npy"), [1, 0, 0, 1]);
}

#[test]
fn a_sum_of_f16_is_rounded_once_however_it_is_cut() {
    let folder = Folder::new();
    let runs = [(2.0, 40_000), (0.0, 100_000), (-2.0, 40_000)];
    folder.write("in.npy", &runs.map(|(item, len)| vec![f16::from_f32(item); len]).concat());
    let sum = |words: &str| folder.warpfold(&format!("reduce in.npy --out o.npy {words}")).json();
    assert_eq!(sum("--memory-budget 200kB")["value"], 0.0);
    folder.write("in.npy", &vec![f16::ONE; 60_000]);
    assert_eq!(sum("--memory-budget 3000")["value"], 60_000.0);
}

#[test]
fn bf16_is_read_when_its_type_is_stated() {
    let folder = Folder::new();
    folder.write_as("in.npy", &vec![bf16::ONE.to_bits(); 200_000], ("u2", "V2"));
    let words = "in.npy --out out.npy --input-type bf16";
    let report = folder.warpfold(&format!("reduce {words} --memory-budget 20kB")).json();
    assert_eq!(report["value"], 199_680.0);
    assert!(folder.warpfold("scan in.npy --out o.npy").error().ends_with("give --input-type bf16"));

    folder.write("in.npy", &[3.0, -1.0, 0.5].map(bf16::from_f32));
    folder.warpfold(&format!("sort {words}")).json();
    folder.warpfold("scan out.npy --out out.npy --input-type bf16 --output-type f32").json();
    assert_eq!(folder.read::<f32>("out.npy"), [-1.0, -0.5, 2.5]);
    let error = folder.warpfold("sort out.npy --out o.npy --input-type bf16").error();
    assert_eq!(error, "out.npy: header: the items are f32 (`<f4`), not bf16");
}
