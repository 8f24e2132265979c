//! Launches the library's kernel, from the PTX that rust-cuda's `cuda_builder` made of it:
//! `cargo run --package with-cuda-std -- FILE.ptx`.

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cust::prelude::{DeviceBuffer, Module, Stream, StreamFlags, launch};
use warpfold_device::block::BlockScan;

fn main() -> Result<()> {
    let file = env::args().nth(1).context("usage: with-cuda-std FILE.ptx")?;
    let ptx = fs::read_to_string(&file).context(file)?;

    let _context = cust::quick_init()?;
    let module = Module::from_ptx(ptx, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let items = DeviceBuffer::from_slice(&[1_u32; 1024])?;
    let shared = BlockScan::<u32>::shared_bytes(256);
    // SAFETY: 4 blocks of 256 threads have an item each.
    unsafe { launch!(module.block_sums<<<4, 256, shared, stream>>>(items.as_device_ptr())) }?;
    stream.synchronize()?;
    let expected = (0..1024).map(|index| index % 256 + 1);
    ensure!(items.as_host_vec()?.into_iter().eq(expected), "the sums are wrong");

    println!("each of 4 blocks counted to 256");
    Ok(())
}
