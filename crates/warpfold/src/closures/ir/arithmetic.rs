//! What each operation gives on the host. Values are bits, held as [`Type::wrap`] leaves them.

use warpfold_device::number::{Bf16, F16, Number};

use super::node::{Binary, Comparison, Type, Unary};
use crate::DType;

/// Runs `$float` with `$x` as a way to read bits as the float that `$ty` is, or else `$other`.
macro_rules! by_float {
    ($ty:expr, $x:ident => $float:expr, else $other:expr) => {
        match $ty {
            Type::F32 => {
                let $x = |bits: u64| f32::from_bits(bits as u32);
                $float
            }
            Type::F64 => {
                let $x = f64::from_bits;
                $float
            }
            _ => $other,
        }
    };
}

trait Bits {
    fn bits(self) -> u64;
}

impl Bits for f32 {
    fn bits(self) -> u64 {
        self.to_bits().into()
    }
}

impl Bits for f64 {
    fn bits(self) -> u64 {
        self.to_bits()
    }
}

/// An integer or a `bool`, in a type that holds both signs.
fn integer(ty: Type, bits: u64) -> i128 {
    if ty.is_signed() { bits.cast_signed().into() } else { bits.into() }
}

pub fn unary(op: Unary, ty: Type, a: u64) -> u64 {
    by_float!(ty, x => match op {
        Unary::Neg => -x(a),
        Unary::Abs => x(a).abs(),
        Unary::Sqrt => x(a).sqrt(),
        Unary::Floor => x(a).floor(),
        Unary::Ceil => x(a).ceil(),
        Unary::Not => unreachable!("floats have no {op:?}"),
    }.bits(), else ty.wrap(match op {
        Unary::Neg => a.wrapping_neg(),
        Unary::Not if ty == Type::Bool => a ^ 1,
        Unary::Not => !a,
        Unary::Abs => integer(ty, a).unsigned_abs() as u64,
        _ => unreachable!("integers have no {op:?}"),
    }))
}

pub fn binary(op: Binary, ty: Type, a: u64, b: u64) -> u64 {
    let (left, right, shift) = (integer(ty, a), integer(ty, b), b % (8 * ty.size() as u64));
    by_float!(ty, x => match op {
        Binary::Add => x(a) + x(b),
        Binary::Sub => x(a) - x(b),
        Binary::Mul => x(a) * x(b),
        Binary::Div => x(a) / x(b),
        Binary::Min => x(if x(a) <= x(b) || x(a).is_nan() { a } else { b }),
        Binary::Max => x(if x(a) >= x(b) || x(a).is_nan() { a } else { b }),
        _ => unreachable!("floats have no {op:?}"),
    }.bits(), else ty.wrap(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::MulHigh => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        Binary::Div => left.checked_div(right).unwrap_or(0) as u64,
        Binary::Rem => left.checked_rem(right).unwrap_or(0) as u64,
        Binary::Min => left.min(right) as u64,
        Binary::Max => left.max(right) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift,
        Binary::Shr => (left >> shift) as u64,
    }))
}

pub fn mul_add(ty: Type, a: u64, b: u64, c: u64) -> u64 {
    by_float!(ty, x => x(a).mul_add(x(b), x(c)).bits(), else unreachable!("only floats are fused"))
}

/// `ty` is that of the operands.
pub fn compare(comparison: Comparison, ty: Type, a: u64, b: u64) -> bool {
    let order =
        by_float!(ty, x => x(a).partial_cmp(&x(b)), else Some(integer(ty, a).cmp(&integer(ty, b))));
    order.map_or(comparison == Comparison::Ne, |order| match comparison {
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
    })
}

pub fn cast(from: Type, to: Type, a: u64) -> u64 {
    let Type::Number(dtype) = to else { unreachable!("only numbers are cast to") };
    by_float!(from, x => convert(x(a), dtype), else match from {
        Type::Number(DType::F16) => convert(F16(a as u16), dtype),
        Type::Number(DType::Bf16) => convert(Bf16(a as u16), dtype),
        _ if from.is_signed() => convert(a.cast_signed(), dtype),
        _ => convert(a, dtype),
    })
}

fn convert(value: impl Number, to: DType) -> u64 {
    match to {
        DType::U8 => value.convert::<u8>().into(),
        DType::U16 => value.convert::<u16>().into(),
        DType::U32 => value.convert::<u32>().into(),
        DType::U64 => value.convert(),
        DType::I8 => value.convert::<i8>() as u64,
        DType::I16 => value.convert::<i16>() as u64,
        DType::I32 => value.convert::<i32>() as u64,
        DType::I64 => value.convert::<i64>() as u64,
        DType::F16 => value.convert::<F16>().0.into(),
        DType::Bf16 => value.convert::<Bf16>().0.into(),
        DType::F32 => value.convert::<f32>().bits(),
        DType::F64 => value.convert::<f64>().bits(),
    }
}
