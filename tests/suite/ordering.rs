//! The emulator's check that uses of the same memory are ordered, and that buffers pass it.

use warpfold::*;
use warpfold_tests::*;

fn two_streams() -> (Stream, Stream) {
    let first = emulator(|_| ());
    let second = first.device().stream().unwrap();
    (first, second)
}

/// A view of `buffer` whose uses it knows nothing of, and so does not order.
pub fn untracked<'a>(stream: &'a Stream, buffer: &mut Buffer<u32>) -> SliceMut<'a, u32> {
    // SAFETY: the tests use the view only while the buffer lives, and the emulator runs their
    // calls one after another.
    unsafe {
        let address = stream.enqueue(|call| call.write("buffer", &mut *buffer)).unwrap().address();
        stream.synchronize().unwrap();
        SliceMut::from_raw_parts(stream.device(), address, buffer.len())
    }
}

fn message<T: std::fmt::Debug>(outcome: Result<T>) -> String {
    outcome.unwrap_err().to_string()
}

#[test]
fn streams_that_share_memory_with_no_order_are_reported() -> Result<()> {
    let (first, second) = two_streams();
    let mut buffer = first.zeroed::<u32>(100)?;
    let mut items = untracked(&first, &mut buffer);
    DeviceTransform::fill(&first, &mut items, 7)?;
    assert_eq!(
        message(DeviceReduce::sum(&second, &items)),
        "reduce_sum_u32 is not ordered after fill_b32, which may still be using the same memory"
    );
    first.synchronize()?;
    assert_eq!(DeviceReduce::sum(&second, &items), Ok(700));

    let mut sums = [first.scalar(0_u32)?, first.scalar(0)?];
    DeviceReduce::reduce_into(&first, &items, &mut sums[0], Sum, None)?;
    DeviceReduce::reduce_into(&second, &items, &mut sums[1], Sum, None)?;
    assert!(message(first.zero(&mut items)).starts_with("a fill is not ordered after reduce_"));
    // Waiting for the sum orders the first stream after the second, with no wait on the host.
    first.zero(&mut sums[1])?;
    first.zero(&mut items)?;
    first.synchronize()
}

#[test]
fn a_replay_is_checked_as_its_calls_are() -> Result<()> {
    let (first, second) = two_streams();
    let mut buffer = first.zeroed::<u32>(100)?;
    let mut items = untracked(&first, &mut buffer);
    // SAFETY: only this thread uses the buffer.
    let graph = unsafe { first.capture(|stream| stream.zero(&mut items)) }?;
    assert_eq!(DeviceReduce::sum(&second, &items), Ok(0));
    first.replay(&graph)?;
    assert!(message(second.download(&items)).starts_with("a download is not ordered after a fill"));
    first.synchronize()
}

#[test]
fn memory_that_is_freed_under_a_stream_is_reported_by_its_wait() -> Result<()> {
    let (first, stream) = two_streams();
    let mut buffer = first.zeroed::<u32>(100)?;
    stream.zero(untracked(&first, &mut buffer))?;
    drop(buffer);
    assert!(message(stream.synchronize()).starts_with("a free is not ordered after a fill"));
    Ok(())
}

#[test]
fn a_buffer_orders_reads_and_writes_of_two_streams() -> Result<()> {
    let (first, second) = two_streams();
    let (mut items, mut sum) = (first.allocate::<u32>(100)?, first.scalar(0_u32)?);
    DeviceTransform::fill(&first, &mut items, 7)?;
    DeviceReduce::reduce_into(&second, &items, &mut sum, Sum, None)?;
    first.zero(&mut items)?;
    DeviceTransform::fill(&second, &mut items, 2)?;
    assert_eq!((first.get(&sum)?, first.read(&items, 99)?), (700, 2));
    Ok(())
}

#[test]
fn a_dropped_buffer_is_freed_after_every_stream_that_uses_it() -> Result<()> {
    let (first, second) = two_streams();
    let (items, mut sums) = (first.filled(100, 7_u32)?, [first.scalar(0_u32)?, first.scalar(0)?]);
    DeviceReduce::reduce_into(&first, &items, &mut sums[0], Sum, None)?;
    DeviceReduce::reduce_into(&second, &items, &mut sums[1], Sum, None)?;
    drop(items);
    assert_eq!((first.get(&sums[0])?, second.get(&sums[1])?), (700, 700));
    Ok(())
}
