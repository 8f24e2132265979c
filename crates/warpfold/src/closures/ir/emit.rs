//! Writes a hole's filling as PTX. Every float instruction names its rounding, so none is fused.

use std::fmt::Write;

use warpfold_device::internal::templates::Routine;

use super::node::{Binary, Comparison, Id, Node, Op, Space, Type, Unary};
use super::replay::{ids_where, needed};
use crate::{DType, Tier};

/// The kernel that a filling goes into.
pub struct Target<'a> {
    /// The name of its parameter, and the byte in that at which a filling's own start.
    pub parameters: (&'a str, usize),
    pub tier: Tier,
    /// Whether it computes several items from global memory, and stores only to shared memory. Then its
    /// loads are all on their way before the first is used, and one branch skips all its reports.
    pub is_batch: bool,
}

/// Does nothing unless a profiler counts it, but `ptxas` moves no load past it. In a kernel with many
/// registers it would otherwise start each load only after it has waited for the one before.
const SCHEDULING_FENCE: &str = "pmevent 0;\n";

/// Appends the instructions of `nodes`, which leave `results` in the hole's registers. `paste`
/// appends a routine, which takes and gives its words in those registers too.
pub fn emit(
    text: &mut String,
    (nodes, results): (&[Node], &[Id]),
    target: &Target,
    paste: &mut dyn FnMut(&mut String, Routine, Option<&str>),
) {
    // Each filling is a scope of its own. `%t`, `%u`, `%h` and `%q` live within one node.
    *text += "{\n.reg .b32 %t; .reg .b64 %u; .reg .b16 %h; .reg .pred %q;\n";
    let mut write_node = |text: &mut String, id: Id| {
        let node = &nodes[id as usize];
        let step = Step::new(id, node, nodes);
        _ = match node.ty {
            Type::Vector => write!(text, ".reg .b64 %n{id}_0, %n{id}_1; "),
            ty => write!(text, ".reg .{} %n{id}; ", register(ty)),
        };
        match node.op {
            Op::Call(routine) => step.call(text, routine, paste),
            _ => *text += &step.instructions(target),
        }
        text.push('\n');
    };
    let alarms = if target.is_batch { alarms(nodes) } else { Vec::new() };
    let (usual, rare) = in_order(nodes, results, &alarms);
    let mut on_their_way = Vec::new();
    for id in usual {
        let node = &nodes[id as usize];
        if node.arguments().iter().any(|argument| on_their_way.contains(argument)) {
            *text += SCHEDULING_FENCE;
            on_their_way.clear();
        }
        if target.is_batch && matches!(node.op, Op::Load(_)) {
            on_their_way.push(id);
        }
        write_node(text, id);
    }
    if !rare.is_empty() {
        *text += "setp.ne.u32 %q, 0, 0;";
        alarms.iter().for_each(|alarm| _ = write!(text, " or.pred %q, %q, %n{alarm};"));
        *text += " @!%q bra $Reported;\n";
        rare.into_iter().for_each(|id| write_node(text, id));
        *text += "$Reported:\n";
    }
    for (number, result) in results.iter().enumerate() {
        _ = writeln!(text, "mov.b32 %hole{number}, %n{result};");
    }
    *text += "}\n";
}

/// For each report, a test that holds if it is made. That leaves out whether its item counts.
fn alarms(nodes: &[Node]) -> Vec<Id> {
    let guards = nodes.iter().filter(|node| node.is_report()).map(|report| report.arguments()[0]);
    Vec::from_iter(guards.map(|guard| match &nodes[guard as usize] {
        both if both.op == Op::Binary(Binary::And) => both.arguments()[1],
        _ => guard,
    }))
}

/// The nodes that always run, the hole's arguments first, and those that run only after one of `alarms`.
fn in_order(nodes: &[Node], results: &[Id], alarms: &[Id]) -> (Vec<Id>, Vec<Id>) {
    let given_and_stored =
        ids_where(nodes, |node| matches!(node.op, Op::Argument(_) | Op::Store(_)));
    let is_usual = needed(nodes, &[results, alarms, &given_and_stored].concat(), |_| false);
    let (mut usual, rare): (Vec<_>, _) =
        (0..nodes.len() as Id).partition(|&id| alarms.is_empty() || is_usual[id as usize]);
    usual.sort_by_key(|&id| !matches!(nodes[id as usize].op, Op::Argument(_)));
    (usual, rare)
}

fn register(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "pred",
        _ if ty.size() == 8 => "b64",
        _ => "b32",
    }
}

/// The type that instructions compute a `ty` in.
fn computed(ty: Type) -> String {
    let kind = if ty.is_float() {
        'f'
    } else if ty.is_signed() {
        's'
    } else {
        'u'
    };
    format!("{kind}{}", 8 * ty.size().max(4))
}

/// A node, with the names of its register and its arguments'.
struct Step<'a> {
    node: &'a Node,
    to: String,
    names: Vec<String>,
    sources: Vec<&'a Node>,
}

impl<'a> Step<'a> {
    fn new(id: Id, node: &'a Node, nodes: &'a [Node]) -> Self {
        let names = node.arguments().iter().map(|id| format!("%n{id}")).collect();
        let sources = node.arguments().iter().map(|&id| &nodes[id as usize]).collect();
        Self { node, to: format!("%n{id}"), names, sources }
    }

    fn name(&self, nth: usize) -> &str {
        self.names.get(nth).map_or("", String::as_str)
    }

    fn instructions(&self, target: &Target) -> String {
        let (ty, to, [a, b, c]) = (self.node.ty, &self.to, [0, 1, 2].map(|nth| self.name(nth)));
        let bits = register(ty);
        match self.node.op {
            Op::Constant(value) => match ty {
                Type::Bool => format!("setp.ne.u32 {to}, {value}, 0;"),
                _ if ty.size() == 8 => format!("mov.b64 {to}, {value:#x};"),
                _ => format!("mov.b32 {to}, {:#x};", value as u32),
            },
            Op::Parameter(number) => {
                let (name, start) = target.parameters;
                format!("ld.param.{bits} {to}, [{name}+{}];", start + 8 * number as usize)
            }
            Op::Argument(number) => format!("mov.b32 {to}, %hole{number};"),
            Op::Unary(op) => self.unary(op) + &self.wrapped(),
            Op::Binary(op) => self.binary(op) + &self.wrapped(),
            Op::Compare(comparison) => {
                let test = match comparison {
                    Comparison::Lt => "lt",
                    Comparison::Le => "le",
                    Comparison::Eq => "eq",
                    Comparison::Ne if self.sources[0].ty.is_float() => "neu",
                    Comparison::Ne => "ne",
                };
                format!("setp.{test}.{} {to}, {a}, {b};", computed(self.sources[0].ty))
            }
            Op::MulAdd => format!("fma.rn.{} {to}, {a}, {b}, {c};", computed(ty)),
            Op::Select => format!("selp.{bits} {to}, {b}, {c}, {a};"),
            Op::Cast => self.cast(target.tier),
            Op::Bits => format!("mov.{bits} {to}, {a};{}", self.wrapped()),
            Op::Pack if ty == Type::Vector => format!("mov.b64 {to}_0, {a}; mov.b64 {to}_1, {b};"),
            Op::Pack => format!("mov.b64 {to}, {{{a}, {b}}};"),
            Op::Half(which) if ty == Type::U64 => format!("mov.b64 {to}, {a}_{which};"),
            Op::Half(0) => format!("mov.b64 {{{to}, %t}}, {a};"),
            Op::Half(_) => format!("mov.b64 {{%t, {to}}}, {a};"),
            Op::Load(space) => {
                let (guard, (access, value)) = (self.guard(), access(space, ty, to));
                let cleared = match ty {
                    _ if guard.is_empty() => String::new(),
                    Type::Vector => format!("mov.b64 {to}_0, 0; mov.b64 {to}_1, 0; "),
                    _ => format!("mov.{bits} {to}, 0; "),
                };
                format!("{cleared}{guard}ld.{access} {value}, [{a}];")
            }
            Op::Store(space) => {
                let (access, value) = access(space, self.sources[2].ty, c);
                format!("{}st.{access} [{a}], {value};", self.guard())
            }
            op @ (Op::Index | Op::Field { .. } | Op::Call(_)) => {
                unreachable!("{op:?} is no instruction")
            }
        }
    }

    /// The predicate of a load or store.
    fn guard(&self) -> String {
        if self.sources[1].op == Op::Constant(1) {
            String::new()
        } else {
            format!("@{} ", self.name(1))
        }
    }

    /// Cuts the result to its type, if that is narrower than a register.
    fn wrapped(&self) -> String {
        let (ty, to) = (self.node.ty, &self.to);
        match (ty, ty.size()) {
            (Type::Bool, _) | (_, 4..) => String::new(),
            (_, size) if ty.is_signed() => format!(" cvt.s32.s{} {to}, {to};", 8 * size),
            (_, size) => format!(" and.b32 {to}, {to}, {:#x};", (1 << (8 * size)) - 1),
        }
    }

    fn unary(&self, op: Unary) -> String {
        let (ty, to, a) = (self.node.ty, &self.to, self.name(0));
        let (kind, signed) = (computed(ty), computed(ty).replace('u', "s"));
        match op {
            Unary::Neg => format!("neg.{signed} {to}, {a};"),
            Unary::Not => format!("not.{} {to}, {a};", register(ty)),
            Unary::Abs if kind != signed => format!("mov.{kind} {to}, {a};"),
            Unary::Abs => format!("abs.{kind} {to}, {a};"),
            Unary::Sqrt => format!("sqrt.rn.{kind} {to}, {a};"),
            Unary::Floor => format!("cvt.rmi.{kind}.{kind} {to}, {a};"),
            Unary::Ceil => format!("cvt.rpi.{kind}.{kind} {to}, {a};"),
        }
    }

    fn binary(&self, op: Binary) -> String {
        let (ty, to, a, b) = (self.node.ty, &self.to, self.name(0), self.name(1));
        let (kind, bits) = (computed(ty), register(ty));
        let plain = |instruction: &str, kind: &str| format!("{instruction}.{kind} {to}, {a}, {b};");
        let shift = |instruction: &str, kind: &str| {
            format!("and.b32 %t, {b}, {}; {instruction}.{kind} {to}, {a}, %t;", 8 * ty.size() - 1)
        };
        let first_if = |test: &str| {
            format!(
                "setp.nan.{kind} %q, {a}, {a}; setp.{test}.or.{kind} %q, {a}, {b}, %q; \
                 selp.{bits} {to}, {a}, {b}, %q;"
            )
        };
        // PTX leaves a division by zero unspecified, and says nothing of the least value over -1.
        let divide = |instruction: &str, by_minus_one: String| {
            let signed = format!(" setp.eq.{kind} %q, {b}, -1; @%q {by_minus_one}");
            let by_zero = format!(" setp.eq.{kind} %q, {b}, 0; @%q mov.{bits} {to}, 0;");
            plain(instruction, &kind) + if ty.is_signed() { &signed } else { "" } + &by_zero
        };
        match (op, ty.is_float()) {
            (Binary::Add, true) => plain("add.rn", &kind),
            (Binary::Sub, true) => plain("sub.rn", &kind),
            (Binary::Mul, true) => plain("mul.rn", &kind),
            (Binary::Div, true) => plain("div.rn", &kind),
            (Binary::Min, true) => first_if("le"),
            (Binary::Max, true) => first_if("ge"),
            (Binary::Add, _) => plain("add", &kind),
            (Binary::Sub, _) => plain("sub", &kind),
            (Binary::Mul, _) => plain("mul.lo", &kind),
            (Binary::MulHigh, _) => plain("mul.hi", &kind),
            (Binary::Div, _) => divide("div", format!("neg.{kind} {to}, {a};")),
            (Binary::Rem, _) => divide("rem", format!("mov.{bits} {to}, 0;")),
            (Binary::Min, _) => plain("min", &kind),
            (Binary::Max, _) => plain("max", &kind),
            (Binary::And, _) => plain("and", bits),
            (Binary::Or, _) => plain("or", bits),
            (Binary::Xor, _) => plain("xor", bits),
            (Binary::Shl, _) => shift("shl", bits),
            (Binary::Shr, _) => shift("shr", &kind),
        }
    }

    fn cast(&self, tier: Tier) -> String {
        let (from, ty, to, a) = (self.sources[0].ty, self.node.ty, &self.to, self.name(0));
        let (source, kind) = (computed(from), computed(ty));
        match (from, ty) {
            (Type::Number(DType::F16), _) => format!("cvt.u16.u32 %h, {a}; cvt.f32.f16 {to}, %h;"),
            (Type::Number(DType::Bf16), _) => format!("shl.b32 {to}, {a}, 16;"),
            _ if ty.is_half() => self.to_half(tier),
            (Type::F32, Type::F64) => format!("cvt.f64.f32 {to}, {a};"),
            _ if ty.is_float() => format!("cvt.rn.{kind}.{source} {to}, {a};"),
            _ if from.is_float() => {
                let greatest = (1_u128 << (8 * ty.size() - usize::from(ty.is_signed()))) - 1;
                let clamped = match (ty.size(), ty.is_signed()) {
                    (4.., _) => String::new(),
                    (_, false) => format!(" min.u32 {to}, {to}, {greatest};"),
                    (_, true) => format!(
                        " min.s32 {to}, {to}, {greatest}; max.s32 {to}, {to}, -{};",
                        greatest + 1
                    ),
                };
                format!(
                    "cvt.rzi.{kind}.{source} {to}, {a}; setp.nan.{source} %q, {a}, {a}; \
                     @%q mov.{kind} {to}, 0;{clamped}"
                )
            }
            _ => format!("cvt.{kind}.{source} {to}, {a};{}", self.wrapped()),
        }
    }

    /// Rounding to odd in `f32` first makes the final rounding the only one that counts.
    fn to_half(&self, tier: Tier) -> String {
        let (from, to, a) = (self.sources[0].ty, &self.to, self.name(0));
        let (source, back) = (computed(from), if from.size() == 8 { "%u" } else { to });
        let single = match from {
            Type::F32 => format!("mov.b32 %t, {a};"),
            _ => format!(
                "cvt.rz.f32.{source} %t, {a}; cvt{}.{source}.f32 {back}, %t; \
                 setp.ne.{source} %q, {back}, {a}; @%q or.b32 %t, %t, 1;",
                if from.is_float() { "" } else { ".rzi" }
            ),
        };
        match (self.node.ty, tier) {
            (Type::Number(DType::Bf16), Tier::Portable) => format!(
                "{single} bfe.u32 {to}, %t, 16, 1; add.u32 {to}, {to}, %t; add.u32 {to}, {to}, 0x7fff; \
                 shr.u32 {to}, {to}, 16; setp.nan.f32 %q, %t, %t; @%q mov.b32 {to}, 0x7fff;"
            ),
            (ty, _) => format!("{single} cvt.rn.{ty}.f32 %h, %t; cvt.u32.u16 {to}, %h;"),
        }
    }

    fn call(
        &self,
        text: &mut String,
        routine: Routine,
        paste: &mut dyn FnMut(&mut String, Routine, Option<&str>),
    ) {
        let mut next = 0;
        for (name, source) in self.names.iter().zip(&self.sources) {
            for (part, words) in parts(name, source.ty, &mut next) {
                _ = write!(text, "mov.b{} {words}, {part}; ", 8 * source.ty.size().min(8));
            }
        }
        paste(text, routine, (self.sources[0].ty == Type::Bool).then(|| self.name(0)));
        for (part, words) in parts(&self.to, self.node.ty, &mut 0) {
            _ = write!(text, "mov.b{} {part}, {words}; ", 8 * self.node.ty.size().min(8));
        }
    }
}

/// The registers of the value `name`, each with the hole's registers from `next` on that pass it.
fn parts(name: &str, ty: Type, next: &mut usize) -> Vec<(String, String)> {
    let mut take = || {
        *next += 1;
        format!("%hole{}", *next - 1)
    };
    match ty.size() {
        4 => vec![(name.to_owned(), take())],
        8 => vec![(name.to_owned(), format!("{{{}, {}}}", take(), take()))],
        16 => Vec::from(
            [0, 1].map(|half| (format!("{name}_{half}"), format!("{{{}, {}}}", take(), take()))),
        ),
        _ => Vec::new(),
    }
}

/// The qualifiers of a load or store of the value `name`, and its operand.
fn access(space: Space, ty: Type, name: &str) -> (String, String) {
    let space = match space {
        Space::Shared => "shared",
        Space::Global => "global",
        Space::ReadOnly => "global.nc",
    };
    match ty {
        Type::Vector => (format!("{space}.v2.b64"), format!("{{{name}_0, {name}_1}}")),
        _ => (format!("{space}.{ty}"), name.to_owned()),
    }
}
