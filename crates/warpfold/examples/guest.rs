//! Times what a program pays for warpfold as its guest: memory, wraps of its streams, first calls.
//!
//! `cargo run --release -p warpfold --example guest`, on a GPU. With `CUDA_CACHE_DISABLE=1` in front,
//! the kernels are compiled anew.

use std::error::Error;
use std::ffi::c_void;
use std::time::{Duration, Instant};

use cudarc::driver::{CudaContext, CudaStream, result};
use warpfold::*;

type Outcome<T = ()> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: u32 = 2000;

fn main() -> Outcome {
    let device = Device::gpu(0)?;
    println!("{device}");
    first_calls(&device)?;
    allocations(&device.stream()?)?;
    let context = CudaContext::new(0)?;
    let created = context.new_stream()?;
    for (kind, theirs) in [
        ("created", &created),
        ("default", &context.default_stream()),
        ("per-thread", &context.per_thread_stream()),
    ] {
        let items = theirs.clone_htod(&[1_u32, 2, 3])?;
        let sum = || DeviceReduce::sum(&Stream::from_cudarc(theirs)?, &items).map(drop);
        let time = median(|| (0..ROUNDS).try_for_each(|_| sum()))? / ROUNDS;
        println!("{time:>10.1?}  wrap a {kind} stream, sum 3 items, drop the wrap");
    }
    drops(&device, &created)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|_| start.elapsed())
}

/// Of five runs, after one that is not counted.
fn median(mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    let mut times = (0..6).map(|_| timed(&mut work)).collect::<Result<Vec<_>>>()?;
    times[1..].sort();
    Ok(times[3])
}

fn first_calls(device: &Device) -> Outcome {
    fn calls<T: Element>(stream: &Stream) -> Result<()> {
        let (mut items, mut output) = (stream.zeroed::<T>(9)?, stream.allocate::<T>(9)?);
        DeviceScan::scan(stream, &items, &mut output, Sum, ScanOptions::inclusive())?;
        DeviceRadixSort::keys(stream, &output, &mut items, SortOptions::ascending())?;
        DeviceReduce::sum(stream, &items).map(drop)
    }
    let stream = device.stream()?;
    let cold = timed(|| calls::<f64>(&stream).and(calls::<u64>(&stream)))?;
    println!("{cold:>10.1?}  first scan, sort and sum of f64 and u64");
    let both = |stream: &Stream| calls::<f32>(stream).and(calls::<u32>(stream));
    println!("{:>10.1?}  warm_up of those of f32 and u32", timed(|| device.warm_up(both))?);
    println!("{:>10.1?}  their first calls then", timed(|| both(&Device::gpu(0)?.stream()?))?);
    Ok(())
}

fn allocations(stream: &Stream) -> Outcome {
    let input = stream.zeroed::<u32>(1 << 20)?;
    let scan = || DeviceScan::inclusive_sum(stream, &input, &mut stream.allocate::<u32>(1 << 20)?);
    let queued = median(|| (0..ROUNDS).try_for_each(|_| scan()).and(stream.synchronize()))?;
    let waited = median(|| (0..ROUNDS).try_for_each(|_| scan().and(stream.synchronize())))?;
    println!("{:>10.1?}  allocate, scan 2^20, drop", queued / ROUNDS);
    println!("{:>10.1?}  the same and a wait", waited / ROUNDS);
    Ok(())
}

fn drop_last<T>(values: &mut Vec<T>) -> Result<()> {
    values.pop();
    Ok(())
}

/// Each is timed with 100 ms queued on `other`.
fn drops(device: &Device, other: &CudaStream) -> Outcome {
    unsafe extern "C" fn sleep(_: *mut c_void) {
        std::thread::sleep(Duration::from_millis(100));
    }
    let report = |what: &str, work: &mut dyn FnMut() -> Result<()>| -> Outcome {
        // SAFETY: the stream is live, and the function calls no driver.
        unsafe {
            result::stream::launch_host_function(other.cu_stream(), sleep, std::ptr::null_mut())
        }?;
        println!("{:>10.1?}  {what}", timed(work)?);
        Ok(other.synchronize()?)
    };
    let (stream, host) = (device.stream()?, vec![1_u32; 1 << 16]);
    let mut buffers = vec![stream.zeroed::<u8>(1 << 30)?, stream.allocate::<u8>(4096)?];
    let mut uploads = vec![streaming::Uploads::new(device, host.len())];
    uploads[0].send(&host)?;
    let (mut streams, streaming) = (vec![device.stream()?], Streaming::new(&stream));
    DeviceReduce::sum(&streams[0], &streams[0].upload(&host)?)?;
    streaming.reduce::<_, u32, _>(&host, Sum)?;
    drop(stream.scratch::<u8>(1 << 20)?);

    report("drop an unused buffer", &mut || drop_last(&mut buffers))?;
    report("drop a used one of 1 GiB", &mut || drop_last(&mut buffers))?;
    report("drop a stream that has scratch", &mut || drop_last(&mut streams))?;
    report("drop an Uploads", &mut || drop_last(&mut uploads))?;
    report("a streamed sum of 2^16", &mut || streaming.reduce::<_, u32, _>(&host, Sum).map(drop))?;
    report("grow scratch", &mut || stream.scratch::<u8>(2 << 20).map(drop))?;
    report("grow it past what the pool holds", &mut || stream.scratch::<u8>(2 << 30).map(drop))
}
