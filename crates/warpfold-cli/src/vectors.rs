//! `.npy` files as flat arrays of bytes, so that code about them is compiled once.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bytemuck::cast_slice;
use warpfold::{DType, bf16, f16};
use warpfold_files::{Bool, Complex, ErrorKind, Item, ItemType, Order, Values, npy};

/// Evaluates `$work` with `$T` as the type that `$dtype` names, or gives `None` if files have no such type.
macro_rules! with_item_type {
    ($dtype:expr, $T:ident => $work:expr) => {
        with_item_type!($dtype, $T => $work; U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64,
            F16 f16, Bf16 bf16, F32 f32, F64 f64)
    };
    ($dtype:expr, $T:ident => $work:expr; $($variant:ident $type:ty),*) => {
        match $dtype {
            $(DType::$variant => {
                type $T = $type;
                Some($work)
            })*
            _ => None,
        }
    };
}

/// The type of a file's items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// A byte that is 0 or 1.
    Bool,
    Number(DType),
    /// A real and an imaginary part of this type.
    Complex(DType),
}

impl Type {
    /// The type that the device has for it, or for each part.
    pub fn dtype(self) -> DType {
        match self {
            Self::Bool => DType::U8,
            Self::Number(dtype) | Self::Complex(dtype) => dtype,
        }
    }

    pub fn size(self) -> usize {
        self.dtype().size() * if let Self::Complex(_) = self { 2 } else { 1 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.pad("bool"),
            Self::Number(dtype) => dtype.fmt(f),
            Self::Complex(part) => write!(f, "complex {part}"),
        }
    }
}

/// The option of every command that reads a vector.
#[derive(clap::Args, Default)]
pub struct InputType {
    /// The type of the items. bf16 needs it, since its files say only that an item has two bytes
    #[arg(long, value_name = "T")]
    input_type: Option<DType>,
}

impl InputType {
    /// Maps the file where its layout allows that, so that it may be larger than memory.
    pub fn open(&self, path: &Path) -> Result<Vector> {
        match self.input_type.and_then(|dtype| with_item_type!(dtype, T => T::TYPE)) {
            Some(item_type) => Vector::new(path, npy::Reader::open_as(path, item_type)?),
            None => match npy::Reader::open(path) {
                Err(error) if error.kind() == ErrorKind::TypeMismatch => {
                    bail!("{error}: give --input-type bf16")
                }
                reader => Vector::new(path, reader?),
            },
        }
    }
}

/// The items of an array of any rank, in C order, as NumPy flattens it.
pub struct Vector {
    pub item_type: Type,
    pub shape: Vec<u64>,
    items: Box<dyn AsRef<[u8]>>,
}

impl Vector {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(path, npy::Reader::open(path)?)
    }

    fn new(path: &Path, reader: npy::Reader) -> Result<Self> {
        let header = reader.header().clone();
        let item_type = match header.item_type {
            _ if header.is_bool() => Type::Bool,
            ItemType::ComplexF32 => Type::Complex(DType::F32),
            ItemType::ComplexF64 => Type::Complex(DType::F64),
            found => Type::Number(found.to_string().parse().ok().with_context(|| {
                format!("{}: header: the items are {found}, but must be numbers", path.display())
            })?),
        };
        // SAFETY: like any program that maps its input, the command needs it to stay as it is.
        let items = unsafe { reader.map_or_read() }?;
        let vector = Self { item_type, shape: header.shape.clone(), items };
        let long_sides = header.shape.iter().filter(|&&len| len > 1).count();
        if header.order == Order::RowMajor || long_sides < 2 {
            return Ok(vector);
        }
        let (bytes, shape) = (vector.bytes(), &header.shape);
        let items = match item_type {
            Type::Complex(DType::F32) => in_c_order::<Complex<f32>>(cast_slice(bytes), shape),
            Type::Complex(_) => in_c_order::<Complex<f64>>(cast_slice(bytes), shape),
            _ => with_item_type!(item_type.dtype(), T => in_c_order::<T>(cast_slice(bytes), shape))
                .flatten(),
        };
        let cause =
            || format!("{}: the host has no memory to put the array in C order", path.display());
        Ok(Self { items: Box::new(items.with_context(cause)?), ..vector })
    }

    /// Aligned for the items' type.
    pub fn bytes(&self) -> &[u8] {
        match (*self.items).as_ref() {
            [] => cast_slice::<u64, _>(&[]),
            bytes => bytes,
        }
    }

    pub fn len(&self) -> usize {
        self.bytes().len() / self.item_type.size()
    }
}

/// The items of an array in Fortran order, with the last index running fastest instead.
fn in_c_order<T: Item>(items: &[T], shape: &[u64]) -> Option<Values> {
    let mut reordered = Vec::new();
    reordered.try_reserve_exact(items.len()).ok()?;
    let place = |mut index: u64| {
        shape.iter().rev().fold(0, |place, &len| {
            let coordinate = index % len;
            index /= len;
            place * len + coordinate
        })
    };
    reordered.extend((0..items.len() as u64).map(|index| items[place(index) as usize]));
    Some(reordered.into())
}

/// A file that is being written. It appears when it is finished, or not at all.
pub trait Output {
    fn append(&mut self, bytes: &[u8]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

impl<T: Item> Output for npy::Writer<T> {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if T::TYPE == ItemType::Bool {
            // The least of no bytes is 255, which stands for true.
            let truths = Vec::from_iter(bytes.iter().map(|&byte| byte.min(1)));
            return Ok(Self::append(self, cast_slice(&truths))?);
        }
        Ok(Self::append(self, cast_slice(bytes))?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(Self::finish(*self)?)
    }
}

pub fn create(path: &Path, item_type: Type, shape: &[u64]) -> Result<Box<dyn Output>> {
    fn writer<T: Item>(path: &Path, shape: &[u64]) -> Result<Box<dyn Output>> {
        Ok(Box::new(npy::Writer::<T>::create(path, shape, Order::RowMajor)?))
    }
    match item_type {
        Type::Bool => writer::<Bool>(path, shape),
        Type::Complex(DType::F32) => writer::<Complex<f32>>(path, shape),
        Type::Complex(_) => writer::<Complex<f64>>(path, shape),
        Type::Number(dtype) => with_item_type!(dtype, T => writer::<T>(path, shape))
            .with_context(|| format!("{}: a .npy file cannot hold {dtype}", path.display()))?,
    }
}
