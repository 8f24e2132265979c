//! The first pair of each run of equal keys, as a chain.

use super::value::Number;
use crate::{DeviceSelect, Element, Result, Slice, SliceMut, Stream};

impl DeviceSelect {
    /// Keeps the first key of each run of `==` keys, and its value. Every NaN is kept.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, values) = (stream.upload(&[7, 7, 2, 7])?, stream.upload(b"abcd")?);
    /// let (mut unique, mut firsts, mut count) = (stream.allocate(4)?, stream.allocate(4)?, stream.scalar(0)?);
    /// DeviceSelect::unique_by_key(&stream, &keys, &values, &mut unique, &mut firsts, &mut count)?;
    /// assert_eq!(stream.download(firsts.prefix(&count))?, b"acd");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn unique_by_key<'a, K: Element + Number, V: Number>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        values_out: impl Into<SliceMut<'a, V>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let pairs = keys.into().items().with_previous(K::zeroed()).zip(values.into()).enumerate();
        let heads = pairs.filter(|(index, ((previous, key), _))| index.eq(0) | previous.ne(key));
        let outputs = (keys_out.into(), values_out.into());
        heads.map(|(_, ((_, key), value))| (key, value)).write_counted(
            stream,
            outputs,
            count.into(),
        )
    }
}
