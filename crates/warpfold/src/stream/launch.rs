//! Launching one kernel of a call.

use warpfold_device::internal::Entry;
use warpfold_device::{Compiled, Kernel};

use super::{Call, Stream};
use crate::runtime::{Bound, Command, Filled, Grid, Launch};
use crate::{Error, Result};

impl Stream {
    /// A graph needs all its fillings kept, and otherwise only the last is of interest.
    fn note_filled(&self, filled: Filled) {
        let mut all = self.filled.borrow_mut();
        if self.captured.is_none() {
            all.clear();
        }
        all.push(filled);
    }

    pub(crate) fn last_filled(&self) -> Option<Filled> {
        self.filled.borrow().last().cloned()
    }
}

impl Call<'_> {
    /// Has `bound` fill the templates that this call launches from now on.
    pub(crate) fn fill_with(&self, bound: Bound) {
        self.bound.replace(Some(bound));
    }

    /// Launches `kernel`, which `table` holds. A grid of no blocks does nothing.
    pub fn launch<K: Kernel, T: Compiled<K>>(
        &self,
        _table: T,
        kernel: &K,
        grid: Grid,
    ) -> Result<()> {
        self.launch_entry(T::entry(), kernel, grid)
    }

    pub(crate) fn launch_entry<K: Kernel>(
        &self,
        entry: Entry<K>,
        kernel: &K,
        grid: Grid,
    ) -> Result<()> {
        grid.check()?;
        let (shared_bytes, most) =
            (kernel.shared_bytes(grid.threads), self.stream.device().info().max_shared_bytes);
        if shared_bytes > most {
            let reason = format!(
                "needs {shared_bytes} bytes of shared memory a block, and the device has {most}"
            );
            return Err(Error::invalid(entry.name, reason));
        }
        // SAFETY: any bytes, padding too, are valid as `MaybeUninit`.
        let parameters = unsafe {
            std::slice::from_raw_parts(std::ptr::from_ref(kernel).cast(), size_of::<K>())
        };
        self.stream.may_have_fault.update(|earlier| earlier || self.arguments.borrow().may_fault);
        let (name, ptx, emulate, regions) =
            (entry.name, entry.ptx, entry.emulate, &self.arguments.borrow().regions);
        let bound = self.bound.borrow();
        let bound = bound.as_ref().filter(|bound| bound.filling.fills(name));
        if let Some(Bound { filling, .. }) = bound {
            self.stream.note_filled(Filled { filling: filling.clone(), table: ptx, name });
        }
        let launch = Launch { name, ptx, emulate, parameters, grid, shared_bytes, regions, bound };
        self.submit(grid.blocks as usize, Command::Launch(launch))
    }
}
