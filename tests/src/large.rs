//! For the tests that fill a GPU.

use std::fmt::Debug;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use warpfold::{Buffer, Stream};

const PIECE_BYTES: usize = 8 << 20;

/// A stream on the GPU under test, and a guard that keeps other large tests waiting.
pub fn large_stream() -> (MutexGuard<'static, ()>, Stream) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    crate::require_gpu();
    (ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner), crate::stream())
}

/// Asserts on the host, on all its cores, that item `i` is `expected(i)`.
pub fn expect_every_item<T: Pod + PartialEq + Debug + Sync>(
    buffer: &Buffer<T>,
    expected: impl Fn(u64) -> T + Sync,
) {
    let (cores, piece) =
        (std::thread::available_parallelism().map_or(1, usize::from), PIECE_BYTES / size_of::<T>());
    let check_share = |core: usize| {
        let (stream, mut items) = (buffer.device().stream().unwrap(), vec![T::zeroed(); piece]);
        for start in (core * piece..buffer.len()).step_by(cores * piece) {
            let items = &mut items[..piece.min(buffer.len() - start)];
            stream.copy_to_host(buffer.slice(start..start + items.len()).unwrap(), items).unwrap();
            if let Some((index, item)) =
                (start as u64..).zip(&*items).find(|&(index, item)| *item != expected(index))
            {
                panic!("item {index} of {} is {item:?}, not {:?}", buffer.len(), expected(index));
            }
        }
    };
    std::thread::scope(|scope| {
        (0..cores).for_each(|core| _ = scope.spawn(move || check_share(core)))
    });
}
