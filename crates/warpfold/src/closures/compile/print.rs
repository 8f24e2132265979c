//! A shape as text, a line for each step.

use std::fmt;

use super::shape::{Kind, Operand, Shape};
use crate::closures::ir::{Id, Node, Op, ids_where, needed};

fn list(ids: &[Id]) -> String {
    Vec::from_iter(ids.iter().map(|id| format!("t{id}"))).join(", ")
}

fn step(node: &Node) -> String {
    let name = match node.op {
        Op::Constant(bits) => return format!("{bits:#x}"),
        Op::Parameter(number) => return format!("captured[{number}]"),
        Op::Index => return "index".to_owned(),
        Op::Field { column, offset: 0 } => return format!("input[{column}]"),
        Op::Field { column, .. } => return format!("input[{column}].im"),
        Op::Argument(_) => return format!("{:?}", Operand::of(node)).to_lowercase(),
        Op::Unary(op) => format!("{op:?}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Compare(op) => format!("{op:?}"),
        Op::Call(op) => format!("{op:?}"),
        Op::Half(which) => ["low", "high"][usize::from(which)].to_owned(),
        Op::Load(_) => "load".to_owned(),
        op => format!("{op:?}"),
    };
    format!("{}({})", name.to_lowercase(), list(node.arguments()))
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let item = if self.kind == Kind::Select { "keep" } else { "item" };
        let combine = if self.kind == Kind::Order { "less" } else { "combine" };
        let mut roles =
            vec![(item, &self.item), (combine, &self.combined), ("identity", &self.identity)];
        roles.extend(self.outputs.iter().map(|output| ("write", &output.parts)));
        roles.retain(|(_, ids)| !ids.is_empty());
        let mut roots = ids_where(&self.nodes, Node::is_report);
        roots.extend(roles.iter().flat_map(|(_, ids)| *ids));
        let needed = needed(&self.nodes, &roots, |_| false);
        for (id, node) in self.nodes.iter().enumerate().filter(|&(id, _)| needed[id]) {
            writeln!(f, "t{id}: {} = {}", node.ty, step(node))?;
        }
        roles.iter().try_for_each(|(role, ids)| writeln!(f, "{role} {}", list(ids)))
    }
}
