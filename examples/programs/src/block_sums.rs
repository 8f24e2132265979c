//! Launches a kernel made of the block primitives.

use anyhow::{Result, ensure};
use example_kernels::Kernels;
use example_kernels::block_sums::BlockSums;
use warpfold::Stream;
use warpfold::launch::Grid;

pub fn run(stream: &Stream, size: usize) -> Result<()> {
    ensure!(size > 0, "the example needs at least 1 item");
    let numbers = Vec::from_iter((0..size).map(|index| (index % 7) as u32));
    let mut items = stream.upload(&numbers)?;
    // SAFETY: the kernel touches `len` items, each in one thread.
    unsafe {
        stream.enqueue(|call| {
            let len = items.len() as u64;
            let kernel = BlockSums { items: call.write("items", &mut items)?, len };
            call.launch(Kernels, &kernel, Grid::new(len.div_ceil(1024) as u32, 256))
        })
    }?;

    let mut sum = 0;
    for (index, (number, found)) in numbers.into_iter().zip(stream.download(&items)?).enumerate() {
        sum = if index % 1024 == 0 { number } else { sum + number };
        ensure!(found == sum, "item {index} is {found}, not {sum}");
    }
    println!("the last tile of {size} items adds up to {sum}");
    Ok(())
}
