//! `warpfold sort`.

use std::path::PathBuf;

use anyhow::Result;
use warpfold::{
    ArrayAxis, Buffer, DeviceRadixSort, DeviceSegmentedSort, Element, Groups, Segments,
    SortOptions, Stream,
};

use crate::fold_file::read_offsets;
use crate::folds::Kind;
use crate::matrices::in_file;
use crate::ordered::{Files, Order};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Puts the greatest key first; equal keys still keep their order
    #[arg(long)]
    descending: bool,
    /// Sorts each segment, offsets[k]..offsets[k + 1]; indices count from its start
    #[arg(long, value_name = "O.npy", conflicts_with = "axis")]
    offsets: Option<PathBuf>,
}

pub fn run(session: &Session, Arguments { files, descending, offsets }: &Arguments) -> Result<()> {
    let input = files.open(session)?;
    // As in a reduction, items may lie before the first segment and after the last.
    let upload = |path: &PathBuf| {
        in_file(
            path,
            session.stream.upload(read_offsets(path, input.len(), Kind::Reduction)?.as_offsets()),
        )
    };
    let offsets = offsets.as_ref().map(upload).transpose()?;
    let options = if *descending { SortOptions::descending() } else { SortOptions::ascending() };
    files.write(session, &input, u64::MAX, Sort { options, offsets })
}

struct Sort {
    options: SortOptions,
    offsets: Option<Buffer<u64>>,
}

impl Order for Sort {
    fn run<T: Element>(
        &self,
        stream: &Stream,
        mut keys: Buffer<T>,
        axis: Option<ArrayAxis>,
        (len, indices): (usize, &mut Buffer<i64>),
    ) -> warpfold::Result<Buffer<T>> {
        let segments = self.offsets.as_ref().map(|offsets| Segments::offsets(offsets).into());
        let (groups, options) = (axis.map(Groups::from).or(segments), self.options.clone());
        if groups.is_none() && indices.is_empty() {
            return DeviceRadixSort::keys_in_place(stream, &mut keys, options).map(|()| keys);
        }
        let mut sorted = stream.allocate(len)?;
        match groups {
            None => DeviceRadixSort::keys_and_indices(stream, &keys, &mut sorted, indices, options),
            Some(groups) if indices.is_empty() => {
                DeviceSegmentedSort::keys(stream, &keys, groups, &mut sorted, options)
            }
            Some(groups) => DeviceSegmentedSort::keys_and_indices(
                stream,
                &keys,
                groups,
                &mut sorted,
                indices,
                options,
            ),
        }?;
        Ok(sorted)
    }
}
