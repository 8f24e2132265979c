//! One step of an expression.

use warpfold_device::internal::templates::Routine;

use crate::DType;

/// A node's place in its list. Its arguments come before it.
pub type Id = u32;

/// What a node gives. Integers narrower than a register are held extended by their sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Number(DType),
    /// Sixteen bytes, on their way from or to memory.
    Vector,
}

impl Type {
    pub const U32: Self = Self::Number(DType::U32);
    pub const U64: Self = Self::Number(DType::U64);
    pub const F32: Self = Self::Number(DType::F32);
    pub const F64: Self = Self::Number(DType::F64);

    /// The type that holds `bytes` bytes and gives them no meaning.
    pub fn raw(bytes: usize) -> Self {
        match bytes {
            1 => Self::Number(DType::U8),
            2 => Self::Number(DType::U16),
            4 => Self::U32,
            8 => Self::U64,
            _ => Self::Vector,
        }
    }

    /// The bytes that it takes in memory.
    pub fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Number(dtype) => dtype.size(),
            Self::Vector => 16,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Number(DType::I8 | DType::I16 | DType::I32 | DType::I64))
    }

    /// Whether it is a 16-bit float, which is computed in `f32`.
    pub fn is_half(self) -> bool {
        matches!(self, Self::Number(DType::F16 | DType::Bf16))
    }

    pub fn is_float(self) -> bool {
        self.is_half() || self == Self::F32 || self == Self::F64
    }

    /// The low bytes of `bits`, as a value of this type is held.
    pub fn wrap(self, bits: u64) -> u64 {
        let unused = 64 - 8 * self.size().min(8);
        match self.is_signed() {
            true => ((bits << unused).cast_signed() >> unused).cast_unsigned(),
            false => bits << unused >> unused,
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool => f.pad("bool"),
            Self::Number(dtype) => dtype.fmt(f),
            Self::Vector => f.pad("u128"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The high half of a product of `u64`.
    MulHigh,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Lt,
    Le,
    Eq,
    Ne,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Shared,
    Global,
    /// Global memory that nothing writes while the kernel runs.
    ReadOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A value that is part of the expression's shape.
    Constant(u64),
    /// A value that each launch gives anew.
    Parameter(u32),
    /// The index of the item at hand.
    Index,
    /// The part at byte `offset` of that item in input `column`.
    Field {
        column: u16,
        offset: u16,
    },
    /// An operand of a fold, or a register that a hole is given.
    Argument(u32),
    Unary(Unary),
    Binary(Binary),
    Compare(Comparison),
    MulAdd,
    /// A condition, and what it chooses between.
    Select,
    /// Converts as `as` does.
    Cast,
    /// The same bits as another type of their size.
    Bits,
    /// Two `u32` as a `u64`, or two of those as a vector, the low half first.
    Pack,
    /// Undoes that: 0 for the low half.
    Half(u8),
    /// An address, and whether to read it. Gives zero if not.
    Load(Space),
    /// An address, whether to write it, and the value.
    Store(Space),
    /// A routine's arguments. A leading `bool` says whether to call it.
    Call(Routine),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    arity: u8,
    arguments: [Id; 4],
}

impl Node {
    pub fn new(op: Op, ty: Type, given: impl IntoIterator<Item = Id>) -> Self {
        let mut node = Self { op, ty, arity: 0, arguments: [0; 4] };
        for argument in given {
            node.arguments[usize::from(node.arity)] = argument;
            node.arity += 1;
        }
        node
    }

    pub fn arguments(&self) -> &[Id] {
        &self.arguments[..self.arity.into()]
    }

    /// Whether it reports a fault, and so must run though nothing uses its value.
    pub fn is_report(&self) -> bool {
        self.op == Op::Call(Routine::Report)
    }
}
