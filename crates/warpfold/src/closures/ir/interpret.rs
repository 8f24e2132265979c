//! Runs a hole's filling for one emulated thread.

use warpfold_device::internal::host::{Address, Registers};
use warpfold_device::internal::templates::RoutineWords;

use super::arithmetic::{binary, cast, compare, mul_add, unary};
use super::node::{Id, Node, Op, Space, Type};

/// Runs `nodes`, whose arguments are in `registers`, and leaves `results` there.
///
/// # Safety
/// The loads, stores and routines of `nodes` stay within the memory of the launch that is running.
pub unsafe fn interpret(
    nodes: &[Node],
    results: &[Id],
    parameters: &[u64],
    registers: &mut Registers,
) {
    let mut values = Vec::<u128>::with_capacity(nodes.len());
    for node in nodes {
        let (arguments, ty) = (node.arguments(), node.ty);
        let whole = |nth: usize| values[arguments[nth] as usize];
        let get = |nth: usize| whole(nth) as u64;
        let type_of = |nth: usize| nodes[arguments[nth] as usize].ty;
        let address = |space| match space {
            Space::Shared => Address::Shared(get(0) as u32),
            Space::Global | Space::ReadOnly => Address::Global(get(0)),
        };
        let value = match node.op {
            Op::Constant(bits) => bits.into(),
            Op::Parameter(number) => parameters[number as usize].into(),
            Op::Argument(register) => registers[register as usize].into(),
            Op::Index | Op::Field { .. } => unreachable!("a filling has no {:?}", node.op),
            Op::Unary(op) => unary(op, ty, get(0)).into(),
            Op::Binary(op) => binary(op, ty, get(0), get(1)).into(),
            Op::Compare(comparison) => compare(comparison, type_of(0), get(0), get(1)).into(),
            Op::MulAdd => mul_add(ty, get(0), get(1), get(2)).into(),
            Op::Select => whole(if get(0) != 0 { 1 } else { 2 }),
            Op::Cast => cast(type_of(0), ty, get(0)).into(),
            Op::Bits => ty.wrap(get(0)).into(),
            Op::Pack => whole(0) | whole(1) << (4 * ty.size()),
            Op::Half(which) => {
                ty.wrap((whole(0) >> (8 * ty.size() * usize::from(which))) as u64).into()
            }
            Op::Load(_) | Op::Store(_) if get(1) == 0 => 0,
            // SAFETY: the caller's promise.
            Op::Load(space) => unsafe { address(space).load(ty.size()) },
            Op::Store(space) => {
                // SAFETY: the caller's promise.
                unsafe { address(space).store(type_of(2).size(), whole(2)) };
                0
            }
            Op::Call(_) if type_of(0) == Type::Bool && get(0) == 0 => 0,
            Op::Call(routine) => {
                let given = (0..arguments.len()).flat_map(|nth| {
                    (0..type_of(nth).size() / 4).map(move |word| (whole(nth) >> (32 * word)) as u32)
                });
                let mut words = RoutineWords::default();
                words.iter_mut().zip(given).for_each(|(word, given)| *word = given);
                // SAFETY: the caller's promise.
                let result = unsafe { routine.call(&words) };
                result.iter().rfold(0, |high, &word| high << 32 | u128::from(word))
            }
        };
        values.push(value);
    }
    for (register, &result) in registers.iter_mut().zip(results) {
        *register = values[result as usize] as u32;
    }
}
