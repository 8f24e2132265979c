//! The sorts for kernels of one's own.

use warpfold::Result;
use warpfold::launch::Grid;
use warpfold_test_kernels::TestKernels;
use warpfold_test_kernels::sorts::SortThrice;
use warpfold_tests::*;

#[test]
fn warp_and_block_sorts_are_stable() -> Result<()> {
    let stream = stream();
    for (threads, len) in [(256, 0), (256, 1), (256, 1024), (288, 1101), (736, 2900)] {
        let items = random::<u32>(len as u64, len);
        let (input, mut sorted) = (stream.upload(&items)?, Guarded::output(&stream, 1, len));
        // SAFETY: both arrays have `len` items, which the block has room for.
        unsafe {
            stream.enqueue(|call| {
                let (input, sorted) =
                    (call.read("input", &input)?, call.write("sorted", sorted.slice_mut())?);
                call.launch(
                    TestKernels,
                    &SortThrice { input, len: len as u32, sorted },
                    Grid::new(1, threads),
                )
            })
        }?;
        let (mut whole, mut by_warp) = (items.clone(), items);
        whole.sort_by_key(|item| item % 1024);
        by_warp.chunks_mut(128).for_each(|own| own.sort_by_key(|item| item % 1024));
        sorted.expect(
            &stream,
            &Vec::from_iter(whole.iter().zip(by_warp).map(|(&it, own)| [it, it, own])),
        );
    }
    Ok(())
}
