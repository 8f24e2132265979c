//! Running sums of another library's tensor, behind a C function. `scan.py` calls it.

use std::cell::LazyCell;

use warpfold::dlpack::StreamId;
use warpfold::dlpack::dlpark::ffi::DLManagedTensorVersioned;
use warpfold::dlpack::dlpark::versioned::Dlpack;
use warpfold::{Device, DeviceScan, Error, Result, Stream};

thread_local! {
    static STREAM: LazyCell<Result<Stream>> = const { LazyCell::new(|| Device::gpu(0)?.stream()) };
}

/// Takes a tensor of `i32`, and gives its running sums as one of `i64`, with no copy and no wait. On
/// an error, it prints that and gives null.
///
/// # Safety
/// The caller gives up a tensor on GPU 0. All work on it and on the result is on `theirs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn running_sums(
    tensor: *mut DLManagedTensorVersioned,
    theirs: StreamId,
) -> *mut DLManagedTensorVersioned {
    // SAFETY: the caller's promise.
    let scan = |stream: &Stream| unsafe {
        let tensor =
            Dlpack::from_raw(tensor).map_err(|why| Error::invalid("tensor", why.to_string()))?;
        let input = stream.import_dlpack::<i32, _>(tensor, theirs)?;
        let mut sums = stream.allocate::<i64>(input.as_slice().len())?;
        DeviceScan::inclusive_sum(stream, &input, &mut sums)?;
        stream.export_dlpack(sums, input.shape(), theirs)
    };
    let sums = STREAM.with(|stream| scan(stream.as_ref().map_err(Error::clone)?));
    sums.inspect_err(|error| eprintln!("{error}")).map_or(std::ptr::null_mut(), Dlpack::into_raw)
}
