//! Runs the examples in the documentation of the warp and block primitives, which have no table.

use warpfold_device::{Block, Global};

use crate::launch::{Launch, Region, Schedule};

/// What each thread of an example's one block is given.
#[allow(missing_docs, reason = "internal")]
pub struct Example<'a> {
    pub block: &'a Block,
    pub input: Global<u32>,
    pub output: Global<u32>,
    /// The length of the input.
    pub len: u32,
}

/// A block that is ready to run.
#[must_use]
pub struct Run {
    threads: u32,
    shared_bytes: u32,
    body: fn(Example),
}

type Parameters = (fn(Example), [Global<u32>; 2], u32);

/// Prepares a block of `threads` threads that each call `body`.
pub fn run(threads: u32, shared_bytes: u32, body: fn(Example)) -> Run {
    Run { threads, shared_bytes, body }
}

unsafe fn entry(parameters: *const u8) {
    // SAFETY: `maps` passes this type, and this is the start of a kernel.
    let ((body, [input, output], len), block) =
        unsafe { (parameters.cast::<Parameters>().read(), Block::current()) };
    body(Example { block: &block, input, output, len });
}

impl Run {
    /// Panics unless the block turns `input` into `expected`, with no mistake on the way.
    pub fn maps(self, input: &[u32], expected: &[u32]) {
        let (mut input, mut output) = (input.to_vec(), vec![u32::MAX; expected.len()]);
        let regions = [(&mut input, false), (&mut output, true)].map(|(array, writable)| {
            let start = array.as_mut_ptr().expose_provenance() as u64;
            Region { addresses: start..start + size_of_val(&array[..]) as u64, writable }
        });
        // SAFETY: the arrays outlive the launch, and the checks stop any access outside them.
        let outcome = unsafe {
            let arrays =
                regions.each_ref().map(|region| Global::from_address(region.addresses.start));
            let parameters: Parameters = (self.body, arrays, input.len() as u32);
            crate::scheduler::run(Launch {
                name: "example",
                entry,
                parameters: (&raw const parameters).cast(),
                blocks: 1,
                threads: self.threads,
                shared_bytes: self.shared_bytes,
                regions: &regions,
                schedule: Schedule::default(),
                checks: true,
                async_copy: true,
            })
        };
        outcome.expect("the example makes no mistake");
        assert_eq!(output, expected);
    }
}
