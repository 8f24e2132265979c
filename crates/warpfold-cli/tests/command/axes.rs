//! `scan` and `reduce` with `--axis`.

use warpfold_files::{Item, Order, npy};

use crate::support::{Expect, Folder};

/// The shape and the items that the command writes for `in.npy`.
#[track_caller]
fn output<T: Item>(folder: &Folder, words: &str) -> (Vec<u64>, Vec<T>) {
    folder.warpfold(&format!("{words} in.npy --out out.npy --emulator-checks")).json();
    let reader = npy::Reader::open(folder.0.join("out.npy")).unwrap();
    assert_eq!(reader.header().order, Order::RowMajor);
    (reader.header().shape.clone(), reader.read().unwrap())
}

fn holding<T: Item>(shape: &[u64], order: Order, items: &[T]) -> Folder {
    let folder = Folder::new();
    npy::write(folder.0.join("in.npy"), shape, order, items).unwrap();
    folder
}

#[test]
fn each_axis_gives_what_numpy_does_in_either_order() {
    for (order, items) in
        [(Order::RowMajor, [1, 9, 3, 40, 5, 60]), (Order::ColumnMajor, [1, 40, 9, 5, 3, 60])]
    {
        let folder = &holding::<i32>(&[2, 3], order, &items);
        assert_eq!(output(folder, "reduce --axis 0"), (vec![3], vec![41, 14, 63]));
        assert_eq!(output(folder, "reduce --axis -1 --op argmax"), (vec![2], vec![1_u64, 2]));
        assert_eq!(
            output(folder, "scan --axis -2 --output-type i64"),
            (vec![2, 3], vec![1_i64, 9, 3, 41, 14, 63])
        );
        assert_eq!(
            output(folder, "scan --axis 1 --op max"),
            (vec![2, 3], vec![1, 9, 9, 40, 40, 60])
        );
        assert_eq!(
            output(folder, "reduce --axis 0 --op var --ddof 1"),
            (vec![3], vec![760.5, 8.0, 1624.5])
        );
        assert_eq!(
            output(folder, "scan --axis 1 --op product"),
            (vec![2, 3], vec![1, 9, 27, 40, 200, 12000])
        );
        assert_eq!(
            output(folder, "scan --axis 1 --exclusive"),
            (vec![2, 3], vec![0, 1, 10, 0, 40, 45])
        );
    }
    assert_eq!(
        output(&holding(&[2], Order::RowMajor, &[1.5, 2.0]), "reduce --axis 0"),
        (vec![], vec![3.5])
    );
}

#[test]
fn empty_and_missing_axes_follow_numpy() {
    let folder = &holding::<i32>(&[2, 0, 3], Order::RowMajor, &[]);
    assert_eq!(output(folder, "reduce --axis 1"), (vec![2, 3], vec![0; 6]));
    assert_eq!(output::<i32>(folder, "reduce --axis 2 --op min"), (vec![2, 0], vec![]));
    assert_eq!(output::<i32>(folder, "scan --axis 1"), (vec![2, 0, 3], vec![]));
    let error = |words| folder.warpfold(&format!("reduce in.npy --out out.npy {words}")).error();
    assert_eq!(
        error("--axis 1 --op min"),
        "in.npy: the axis is empty, so it has no least or greatest item"
    );
    assert_eq!(error("--axis -4"), "in.npy: --axis is -4, but the shape [2, 0, 3] has 3 axes");
    assert_eq!(
        folder.warpfold("scan in.npy --out out.npy --axis 0 --offsets in.npy").finish().0,
        2
    );
}

#[test]
fn a_budget_takes_slabs_strips_or_single_lines_at_a_time() {
    for shape @ [outer, len, inner] in [[300, 7, 5], [2, 90, 70], [2, 5000, 2], [2, 9000, 1]] {
        let items = Vec::from_iter((0..outer * len * inner).map(|i| (i * i % 1009) as u32));
        let (folder, mut sums) = (&holding(&shape, Order::RowMajor, &items), items.clone());
        let (len, inner) = (len as usize, inner as usize);
        for index in (0..sums.len()).filter(|index| index / inner % len > 0) {
            sums[index] += sums[index - inner];
        }
        let totals = sums.chunks(inner).skip(len - 1).step_by(len).flatten().copied();
        assert_eq!(
            output::<u32>(folder, "reduce --axis 1 --memory-budget 30000").1,
            Vec::from_iter(totals)
        );
        let report =
            folder.warpfold("scan in.npy --out out.npy --axis 1 --memory-budget 30000").json();
        assert!(report["peak_device_bytes"].as_u64().unwrap() <= 30_000, "{report}");
        assert_eq!(folder.read::<u32>("out.npy"), sums);
    }
}
