//! Memory in stream order: drops do not wait, and what is kept is bounded and given back.

use std::sync::mpsc;
use std::thread;

use fastrand::Rng;
use warpfold::*;
use warpfold_tests::*;

use crate::ordering::untracked;

const MIB: usize = 1 << 20;

/// An emulated card of 64 MiB, of which anything may be kept.
fn small_card(change: impl FnOnce(&mut DeviceOptions)) -> Stream {
    let stream = emulator(|options| {
        options.emulator_memory = 64 << 20;
        change(options);
    });
    stream.device().set_keep_limit(u64::MAX);
    stream
}

/// Whether the host waits for `busy` in `work`. If not, the emulator still has a fill as running.
fn waits_for(busy: &Stream, work: impl FnOnce() -> Result<()>) -> Result<bool> {
    let (third, mut buffer) = (busy.device().stream()?, busy.allocate::<u32>(4)?);
    let mut items = untracked(busy, &mut buffer);
    busy.zero(&mut items)?;
    work()?;
    let has_waited = third.download(&items).is_ok();
    busy.synchronize().map(|()| has_waited)
}

#[test]
fn no_drop_waits_for_another_stream() -> Result<()> {
    let busy = emulator(|_| ());
    assert!(waits_for(&busy, || busy.synchronize())?);
    let work = || {
        let (own, items) = (busy.device().stream()?, busy.filled(1000, 3_u32)?);
        drop((busy.allocate::<u8>(4096)?, items));
        for len in [1000, 3000, 9000] {
            own.zero(&mut own.scratch::<u32>(len)?)?;
        }
        assert_eq!(Streaming::new(&own).reduce(&[2_u32; 50], Sum), Ok(100_u32));
        Ok(())
    };
    assert!(!waits_for(&busy, work)?);
    Ok(())
}

#[test]
fn a_free_makes_none_of_its_streams_wait_for_another() -> Result<()> {
    let busy = emulator(|_| ());
    let (other, items) = (busy.device().stream()?, busy.upload(&[1_u32; 100])?);
    let mut sums = [busy.scalar(0_u32)?, other.scalar(0)?];
    let work = || {
        DeviceReduce::reduce_into(&busy, &items, &mut sums[0], Sum, None)?;
        DeviceReduce::reduce_into(&other, &items, &mut sums[1], Sum, None)?;
        drop(items);
        other.synchronize()
    };
    assert!(!waits_for(&busy, work)?);
    Ok(())
}

#[test]
fn without_a_pool_a_drop_waits_and_nothing_is_pooled() -> Result<()> {
    let stream = small_card(|options| options.memory_pool = false);
    assert!(waits_for(&stream, || stream.zeroed::<u8>(MIB).map(drop))?);
    assert_eq!(stream.device().memory()?.pooled, 0);
    drop(stream.scratch::<u8>(40 * MIB)?);
    stream.allocate::<u8>(40 * MIB).map(drop)
}

#[test]
fn idle_scratch_of_any_stream_makes_room() -> Result<()> {
    let stream = small_card(|_| ());
    let other = stream.device().stream()?;
    for holder in [&stream, &other] {
        holder.zero(&mut holder.scratch::<u8>(40 * MIB)?)?;
        assert_eq!(stream.device().memory()?.scratch, 40 << 20);
        drop(stream.allocate::<u8>(50 * MIB)?);
        assert_eq!(holder.scratch_bytes(), 0);
    }
    Ok(())
}

#[test]
fn all_that_is_idle_is_given_back_before_out_of_memory() -> Result<()> {
    let stream = small_card(|_| ());
    let (other, in_use) = (stream.device().stream()?, stream.scratch::<u8>(20 * MIB)?);
    drop((other.scratch::<u8>(10 * MIB)?, other.zeroed::<u8>(10 * MIB)?));
    let Err(Error::OutOfMemory { needed, free, total }) = stream.allocate::<u8>(50 * MIB) else {
        panic!("70 MiB fit in 64")
    };
    let memory = stream.device().memory()?;
    assert_eq!((memory.scratch, memory.pooled), (in_use.len() as u64, 0));
    assert_eq!((needed, free), (50 << 20, total - memory.allocated));
    Ok(())
}

#[test]
fn scratch_and_the_pool_stay_within_the_limit() -> Result<()> {
    let stream = small_card(|_| ());
    let (device, mut live) = (stream.device(), stream.allocate::<u8>(20 * MIB)?);
    let kept = || device.memory().map(|memory| (memory.scratch, memory.pooled));
    device.set_keep_limit(8 << 20);
    drop((stream.scratch::<u8>(2 * MIB)?, stream.scratch::<u8>(12 * MIB)?));
    stream.zero(&mut live)?;
    assert_eq!(kept()?, (2 << 20, 12 << 20));
    stream.synchronize()?;
    let (scratch, pooled) = kept()?;
    assert!(scratch == 2 << 20 && (5 << 20..=6 << 20).contains(&pooled), "{pooled}");
    device.set_keep_limit(0);
    stream.synchronize()?;
    assert_eq!(kept()?, (0, 0));
    Ok(())
}

#[test]
fn memory_of_four_dropped_streams_serves_a_fifth() -> Result<()> {
    let fifth = small_card(|_| ());
    let streams = [(); 4].map(|()| fifth.device().stream().unwrap());
    let buffers = streams.each_ref().map(|stream| stream.zeroed::<u8>(15 * MIB).unwrap());
    drop((buffers, streams));
    assert_eq!(fifth.read(&fifth.filled(60 * MIB, 7_u8)?, 60 * MIB - 1), Ok(7));
    Ok(())
}

/// The memory that a graph holds, whose calls sort the first `lens` keys.
fn bytes_of_a_graph_of_sorts(stream: &Stream, lens: &[usize]) -> Result<u64> {
    let (len, allocated) = (lens[lens.len() - 1], || stream.device().memory().unwrap().allocated);
    let mut keys = stream.allocate::<u32>(len)?;
    DeviceTransform::sequence(stream, &mut keys, u32::MAX, u32::MAX)?;
    let (before, mut sorted) = (allocated() + 4 * len as u64, stream.allocate::<u32>(len)?);
    let sort_all = |stream: &Stream| {
        lens.iter().try_for_each(|&len| {
            let (keys, sorted) = (keys.slice(..len)?, sorted.slice_mut(..len)?);
            DeviceRadixSort::keys(stream, keys, sorted, SortOptions::ascending())
        })
    };
    // SAFETY: only this thread uses the buffers.
    let graph = unsafe { stream.capture(sort_all) }?;
    let bytes = allocated() - before;
    if lens.len() < 4 || stream.device().info().ordinal.is_some() {
        stream.replay(&graph)?;
        let ends = (stream.read(&sorted, 0)?, stream.read(&sorted, len - 1)?);
        assert_eq!(ends, (u32::MAX - (len as u32 - 1), u32::MAX));
    }
    Ok(bytes)
}

#[test]
fn the_calls_of_a_graph_share_scratch() -> Result<()> {
    let bytes = |lens: &[usize]| bytes_of_a_graph_of_sorts(&emulator(|_| ()), lens);
    // Too long for the sort in one block, which needs no scratch.
    let one = bytes(&[20_000])?;
    assert!(one >= 4 * 20_000);
    assert_eq!([bytes(&[20_000; 3])?, bytes(&[20_000; 100])?], [one; 2]);
    let growing = Vec::from_iter((1..=100).map(|step| step * 10_000));
    assert!(bytes(&growing)? < 4 * bytes(&[1_000_000; 4])?);
    Ok(())
}

/// Threads in a ring each fill a buffer and pass it on. The next sums it and drops it, with no wait
/// on either side, and each often drops its stream.
fn pass_buffers_round(rounds: usize, most: usize) -> Result<()> {
    let (mut senders, receivers): (Vec<_>, Vec<_>) =
        (0..4).map(|_| mpsc::sync_channel::<(Buffer<u32>, u64)>(4)).unzip();
    senders.rotate_left(1);
    let work = |seed, next: mpsc::SyncSender<_>, last: mpsc::Receiver<(Buffer<u32>, u64)>| {
        let (mut own, mut random) = (stream(), Rng::with_seed(seed));
        let (mut sums, mut expected) = (own.zeroed::<u64>(rounds)?, Vec::new());
        for round in 0..rounds {
            let (len, item) = (random.usize(1..most), random.u32(..));
            next.send((own.filled(len, item)?, len as u64 * u64::from(item))).unwrap();
            let (items, sum) = last.recv().unwrap();
            DeviceReduce::reduce_into(&own, &items, sums.slice_mut(round..=round)?, Sum, None)?;
            expected.push(sum);
            if random.u8(..8) == 0 {
                own = stream();
            }
        }
        assert_same(&own.download(&sums)?, &expected);
        Ok(())
    };
    thread::scope(|scope| {
        let ends = (0..).zip(senders.into_iter().zip(receivers));
        let threads = ends.map(|(seed, (next, last))| scope.spawn(move || work(seed, next, last)));
        Vec::from_iter(threads).into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn small_buffers_are_made_and_dropped_across_threads_and_streams() -> Result<()> {
    pass_buffers_round(40, 2000)
}

#[test]
#[ignore = "needs a GPU"]
fn large_graph_of_a_hundred_sorts_holds_the_scratch_of_one() -> Result<()> {
    let (_alone, stream) = large_stream();
    let bytes = bytes_of_a_graph_of_sorts(&stream, &[1 << 28; 100])?;
    println!("COUNTED {bytes} bytes in a graph of 100 sorts of 1 GiB");
    assert!((1 << 30..(1 << 30) + (65 << 20)).contains(&bytes));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_idle_scratch_goes_to_whoever_needs_it() -> Result<()> {
    let (_alone, stream) = large_stream();
    let (device, theirs) = (stream.device(), cudarc::driver::CudaContext::new(0).unwrap());
    let MemoryUse { free, keep_limit, .. } = device.memory()?;
    let (part, untaken) = (free as usize / 10 * 6, || theirs.mem_get_info().unwrap().0);
    device.set_keep_limit(u64::MAX);
    stream.zero(&mut stream.scratch::<u8>(part)?)?;
    let buffer = device.stream()?.zeroed::<u8>(part)?;
    stream.zero(&mut stream.scratch::<u8>(part / 3)?)?;
    assert!(matches!(stream.allocate::<u8>(part), Err(Error::OutOfMemory { .. })));
    assert!(untaken() > part / 2, "the scratch was kept");
    drop(buffer);
    device.set_keep_limit(keep_limit);
    stream.synchronize()?;
    assert!(device.memory()?.pooled <= keep_limit && untaken() > part);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn stress_buffers_are_made_and_dropped_across_threads_and_streams() -> Result<()> {
    let _alone = large_stream();
    pass_buffers_round(10_000, 1 << 22)
}
