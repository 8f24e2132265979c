//! `warpfold topk`.

use anyhow::Result;
use warpfold::{ArrayAxis, Buffer, DeviceTopK, Element, Groups, Stream, TopK};

use crate::number::parse_count;
use crate::ordered::{Files, Order};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    /// How many keys to keep; all, if there are fewer
    #[arg(short, value_parser = parse_count)]
    k: u64,
    /// Keeps the least keys, least first
    #[arg(long)]
    smallest: bool,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<()> {
    arguments.files.write(session, &arguments.files.open(session)?, arguments.k, arguments)
}

impl Order for &Arguments {
    fn run<T: Element>(
        &self,
        stream: &Stream,
        keys: Buffer<T>,
        axis: Option<ArrayAxis>,
        (len, indices): (usize, &mut Buffer<i64>),
    ) -> warpfold::Result<Buffer<T>> {
        let (groups, mut best) = (axis.map_or(Groups::WHOLE, Groups::from), stream.allocate(len)?);
        let k = len / groups.count(keys.len())?.max(1);
        let top = if self.smallest { TopK::smallest(k) } else { TopK::largest(k) }.of_each(groups);
        match indices.is_empty() {
            true => DeviceTopK::keys(stream, &keys, &mut best, top),
            false => DeviceTopK::keys_and_indices(stream, &keys, &mut best, indices, top),
        }?;
        Ok(best)
    }
}
