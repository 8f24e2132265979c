//! `sort` by segments and along an axis, `topk` and `histogram`.

use warpfold_files::{Order, npy};

use crate::support::{Expect, Folder};

fn shape(folder: &Folder, name: &str) -> Vec<u64> {
    npy::Reader::open(folder.0.join(name)).unwrap().header().shape.clone()
}

/// `m.npy` and `f.npy` hold [[5, 1, 5], [2, 9, 0]], in C and in Fortran order.
fn matrices() -> Folder {
    let folder = Folder::new();
    npy::write(folder.0.join("m.npy"), &[2, 3], Order::RowMajor, &[5_i16, 1, 5, 2, 9, 0]).unwrap();
    npy::write(folder.0.join("f.npy"), &[2, 3], Order::ColumnMajor, &[5_i16, 2, 1, 9, 5, 0])
        .unwrap();
    folder
}

#[test]
fn sorts_and_top_keys_follow_an_axis_or_offsets() {
    let folder = matrices();
    folder.write("o.npy", &[0_u8, 2, 2, 6]);
    for (words, expected_shape, keys, indices) in [
        ("sort --axis -1", &[2, 3][..], &[1, 5, 5, 0, 2, 9][..], &[1, 0, 2, 2, 0, 1][..]),
        ("sort --axis 0 --descending", &[2, 3], &[5, 9, 5, 2, 1, 0], &[0, 1, 0, 1, 0, 1]),
        ("sort --offsets o.npy", &[6], &[1, 5, 0, 2, 5, 9], &[1, 0, 3, 1, 0, 2]),
        ("topk -k 3", &[3], &[9, 5, 5], &[4, 0, 2]),
        ("topk -k 2 --axis 1 --smallest", &[2, 2], &[1, 5, 0, 2], &[1, 0, 2, 0]),
        ("topk -k 7 --axis -2", &[2, 3], &[5, 9, 5, 2, 1, 0], &[0, 1, 0, 1, 0, 1]),
        ("topk -k 0 --axis 1", &[2, 0], &[], &[]),
    ] {
        for input in ["m.npy", "f.npy"] {
            folder.warpfold(&format!("{words} {input} --out v.npy --indices i.npy")).json();
            assert_eq!(folder.read::<i16>("v.npy"), keys, "{words}");
            assert_eq!(folder.read::<i64>("i.npy"), indices, "{words}");
            assert_eq!([shape(&folder, "v.npy"), shape(&folder, "i.npy")], [expected_shape; 2]);
        }
        folder.warpfold(&format!("{words} m.npy --out alone.npy")).json();
        assert_eq!(folder.read::<i16>("alone.npy"), keys, "{words}");
    }
}

#[test]
fn histograms_are_numpys() {
    let folder = matrices();
    folder.write("own.npy", &[1_i16, 5, 9]);
    folder.write("real.npy", &[0.5, 1.5, f64::INFINITY]);
    for (words, counts) in [
        ("--bins 3 --range -3 9", &[1, 2, 3][..]),
        ("--edges own.npy", &[2, 3]),
        ("--edges real.npy", &[1, 4]),
        ("--bincount", &[1, 1, 1, 0, 0, 2, 0, 0, 0, 1]),
        ("--bincount --bins 11", &[1, 1, 1, 0, 0, 2, 0, 0, 0, 1, 0]),
    ] {
        let report = folder.warpfold(&format!("histogram f.npy --out c.npy {words}")).json();
        assert_eq!(folder.read::<i64>("c.npy"), counts, "{words}");
        assert_eq!(report["counted"], counts.iter().sum::<i64>());
    }
}

#[test]
fn bad_input_is_named_and_leaves_no_file() {
    let folder = matrices();
    folder.write("o.npy", &[0, 4, -2]);
    folder.write("x.npy", &[0.5_f32]);
    for (words, message) in [
        ("topk m.npy -k 1 --axis 2", "m.npy: --axis is 2, but the shape [2, 3] has 2 axes"),
        ("sort m.npy --offsets o.npy", "o.npy: offsets[2] is -2, outside the input's 6 items"),
        ("histogram m.npy --edges o.npy", "o.npy: edges[2] is -2, but the edge before it is 4"),
        ("histogram m.npy --edges x.npy", "x.npy: there are 1 edges, but one bin has two"),
        ("histogram o.npy --bincount", "o.npy: items[2] is -2, but --bincount takes 0 to 2^31 - 1"),
        (
            "histogram x.npy --bincount",
            "x.npy: header: the items are f32, but --bincount takes integers",
        ),
        ("histogram m.npy --bins 0 --range 0 1", "--bins is 0, outside 1 to 2^31"),
        (
            "histogram m.npy --bins 2 --range 1 0",
            "the range is 1 to 0, which does not ascend by a finite step",
        ),
    ] {
        assert_eq!(folder.warpfold(&format!("{words} --out v.npy")).error(), message);
        assert!(!folder.0.join("v.npy").exists());
    }
    for words in
        ["histogram m.npy", "histogram m.npy --range 0 1", "sort m.npy --axis 0 --offsets o.npy"]
    {
        assert_eq!(folder.warpfold(&format!("{words} --out v.npy")).finish().0, 2, "{words}");
    }
}
