//! The arrays that a call which orders keys may write.

use bytemuck::Pod;
use warpfold_device::internal::order::{MovedValues, OrderResults};

use super::job::{Job, Shape};
use crate::families::outputs::expect_to_hold;
use crate::launch::Extent;
use crate::{Element, Error, Index, Result, Slice, SliceMut};

/// The outputs of a call, and the values that it moves.
pub(super) struct Arrays<'a, K, V, I> {
    pub keys_out: Option<SliceMut<'a, K>>,
    pub values: Option<(Slice<'a, V>, SliceMut<'a, V>)>,
    pub indices: Option<SliceMut<'a, I>>,
}

impl<'a, K: Element> Arrays<'a, K, u8, u64> {
    pub fn keys(keys_out: SliceMut<'a, K>) -> Self {
        Self { keys_out: Some(keys_out), values: None, indices: None }
    }
}

impl<'a, K: Element, V: Pod> Arrays<'a, K, V, u64> {
    pub fn pairs(keys_out: SliceMut<'a, K>, values: (Slice<'a, V>, SliceMut<'a, V>)) -> Self {
        Self { keys_out: Some(keys_out), values: Some(values), indices: None }
    }
}

impl<'a, K: Element, I: Index> Arrays<'a, K, u8, I> {
    pub fn indices(keys_out: Option<SliceMut<'a, K>>, indices: SliceMut<'a, I>) -> Self {
        Self { keys_out, values: None, indices: Some(indices) }
    }
}

impl<'a, K: Element, V: Pod, I: Index> Arrays<'a, K, V, I> {
    pub fn inputs(&self) -> Option<(&'static str, Extent<'a>)> {
        self.values.as_ref().map(|(values, _)| ("values", values.extent()))
    }

    pub fn outputs(&self) -> impl Iterator<Item = (&'static str, Extent<'a>)> + use<'a, K, V, I> {
        let keys = self.keys_out.as_ref().map(|keys| ("keys_out", keys.extent()));
        let values = self.values.as_ref().map(|(_, values)| ("values_out", values.extent()));
        let indices = self.indices.as_ref().map(|indices| ("indices", indices.extent()));
        [keys, values, indices].into_iter().flatten()
    }

    pub fn resolve(self, job: &Job, shape: Shape) -> Result<OrderResults> {
        let mut results = Job::no_results();
        if let Some(keys) = self.keys_out {
            results.keys = job.output("keys_out", keys, shape)?.cast();
        }
        if let Some((values, moved)) = self.values {
            let bytes = u32::try_from(size_of::<V>())
                .map_err(|_| Error::invalid("values", "take 4 GiB or more each"))?;
            let from = job.packed(job.call.read("values", values)?.cast(), bytes)?;
            results.values =
                MovedValues::new(from, job.output("values_out", moved, shape)?.cast(), bytes);
        }
        if let Some(indices) = self.indices {
            expect_to_hold::<I>("indices", job.longest().saturating_sub(1) as usize)?;
            results.indices = I::indices(job.output("indices", indices, shape)?);
        }
        Ok(results)
    }
}
