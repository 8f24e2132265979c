//! What the commands that order keys share: their input, and their two outputs.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use warpfold::{ArrayAxis, Buffer, DType, Element, Stream, Visitor};
use warpfold_files::is_same_output;

use crate::axes::position_of;
use crate::matrices::in_file;
use crate::session::Session;
use crate::vectors::{self, InputType, Type, Vector};

#[derive(clap::Args)]
pub struct Files {
    /// The keys; an array of higher rank is flattened, unless --axis is given
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// Where the keys go, in order
    #[arg(long, value_name = "OUT.npy")]
    out: PathBuf,
    /// Where the index that each key came from goes, as i64
    #[arg(long, value_name = "I.npy")]
    indices: Option<PathBuf>,
    /// Works along this axis, as NumPy does; -1 is the last
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    axis: Option<i64>,
    #[command(flatten)]
    input_type: InputType,
}

/// What a command does on the device.
pub trait Order {
    /// Gives the keys for `len` places, and fills `indices` unless that is empty.
    fn run<T: Element>(
        &self,
        stream: &Stream,
        keys: Buffer<T>,
        axis: Option<ArrayAxis>,
        outputs: (usize, &mut Buffer<i64>),
    ) -> warpfold::Result<Buffer<T>>;
}

/// Opens a file of items that have an order.
pub fn open(input_type: &InputType, path: &Path) -> Result<Vector> {
    let input = input_type.open(path)?;
    let (name, found) = (path.display(), input.item_type);
    ensure!(
        !matches!(found, Type::Complex(_)),
        "{name}: header: the items are {found}, which have no order"
    );
    Ok(input)
}

impl Files {
    pub fn open(&self, session: &Session) -> Result<Vector> {
        session.output(&self.out);
        if let Some(indices) = &self.indices {
            let is_apart = !is_same_output(session.output(indices), &self.out);
            ensure!(is_apart, "{}: --out and --indices name the same file", self.out.display());
        }
        open(&self.input_type, &self.input)
    }

    /// Writes at most `kept` of the keys, or of each line.
    pub fn write(
        &self,
        session: &Session,
        input: &Vector,
        kept: u64,
        order: impl Order,
    ) -> Result<()> {
        let (mut shape, mut position, mut axis) = (vec![input.len() as u64], 0, None);
        if let Some(number) = self.axis {
            (shape, position) =
                (input.shape.clone(), in_file(&self.input, position_of(&input.shape, number))?);
            let extents = Vec::from_iter(shape.iter().map(|&extent| extent as usize));
            axis = Some(in_file(&self.input, ArrayAxis::new(&extents, position))?);
        }
        shape[position] = shape[position].min(kept);
        let (len, item_type) = (shape.iter().product::<u64>() as usize, input.item_type);

        // Both files are opened first, so that a bad name leaves neither.
        let mut keys_out = vectors::create(&self.out, item_type, &shape)?;
        let create = |path: &PathBuf| vectors::create(path, Type::Number(DType::I64), &shape);
        let indices_out = self.indices.as_ref().map(create).transpose()?;
        let (stream, path, keys) = (&session.stream, &*self.input, &mut *keys_out);
        let mut indices =
            in_file(path, stream.allocate(if indices_out.is_some() { len } else { 0 }))?;
        item_type.dtype().dispatch(Typed {
            stream,
            path,
            input,
            axis,
            order,
            outputs: (len, &mut indices),
            keys,
        })?;
        if let Some(mut output) = indices_out {
            output.append(bytemuck::cast_slice(&stream.download(&indices)?))?;
            output.finish()?;
        }
        keys_out.finish()?;
        session.report(
            format_args!("wrote {len} {item_type} items to {}", self.out.display()),
            json!({ "items": input.len(), "type": item_type.to_string() }),
        )
    }
}

struct Typed<'a, O> {
    stream: &'a Stream,
    path: &'a Path,
    input: &'a Vector,
    axis: Option<ArrayAxis>,
    order: O,
    outputs: (usize, &'a mut Buffer<i64>),
    keys: &'a mut dyn vectors::Output,
}

impl<O: Order> Visitor for Typed<'_, O> {
    type Output = Result<()>;

    fn visit<T: Element>(self) -> Result<()> {
        let ordered = (self.stream.upload::<T>(bytemuck::cast_slice(self.input.bytes())))
            .and_then(|keys| self.order.run(self.stream, keys, self.axis, self.outputs))
            .and_then(|keys| self.stream.download(&keys));
        self.keys.append(bytemuck::cast_slice(&in_file(self.path, ordered)?))
    }
}
