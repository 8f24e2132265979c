//! Puts fillings into the text of a template.

use std::collections::hash_map::{Entry, HashMap};
use std::fmt::Write;

use warpfold_closure_kernels::{Templates, routine_kernel};
use warpfold_device::Compiled;
use warpfold_device::internal::host::Registers;
use warpfold_device::internal::templates::{Hole, MapTemplate, Routine};

use super::program::Program;
use crate::closures::ir::{Op, Target, emit};
use crate::runtime::module_text;
use crate::{Error, Result, Tier};

/// `template` with room for `captures` more parameters, and `program` of each hole in its place.
pub fn splice<'a>(
    template: &str,
    tier: Tier,
    captures: usize,
    program: impl Fn(u32) -> &'a Program,
) -> Result<String> {
    let (head, body) = split_kernel(template)?;
    let (declaration, rest) = head.rsplit_once('[').ok_or_else(malformed)?;
    let (bytes, rest) = rest.split_once(']').ok_or_else(malformed)?;
    let own_bytes = bytes.parse::<usize>().map_err(|_| malformed())?.next_multiple_of(8);
    let name = declaration.split_whitespace().last().ok_or_else(malformed)?;

    let (bytes, registers) = (own_bytes + 8 * captures, size_of::<Registers>() / 4);
    let mut text = format!("{declaration}[{bytes}]{rest}{{\n.reg .b32 %hole<{registers}>;\n");
    let mut routines = Routines::default();
    for line in body.lines() {
        let Some(hole) = line.trim().strip_prefix("hole ").and_then(|it| it.strip_suffix(';'))
        else {
            text.extend([line, "\n"]);
            continue;
        };
        let hole = hole.parse().map_err(|_| malformed())?;
        let Program { nodes, results } = program(hole);
        let is_batch = [Hole::Compute, Hole::ComputeWhole].iter().any(|&it| it as u32 == hole);
        let target = Target { parameters: (name, own_bytes), tier, is_batch };
        for node in nodes {
            if let Op::Call(routine) = node.op {
                routines.load(routine, tier)?;
            }
        }
        emit(&mut text, (nodes, results), &target, &mut |text, routine, guard| {
            routines.paste(text, routine, guard)
        });
    }
    Ok(text + "}\n")
}

fn malformed() -> Error {
    Error::StalePtx {
        package: <Templates as Compiled<MapTemplate>>::entry().ptx.package,
        kernel: "a template",
    }
}

/// What comes before the braces of a module's one kernel, and what is within them.
fn split_kernel(module: &str) -> Result<(&str, &str)> {
    let entry = module.find(".entry").ok_or_else(malformed)?;
    let open = entry + module[entry..].find('{').ok_or_else(malformed)?;
    Ok((&module[..open], &module[open + 1..module.rfind('}').ok_or_else(malformed)?]))
}

#[derive(Default)]
struct Routines {
    bodies: HashMap<Routine, String>,
    pasted: usize,
}

impl Routines {
    fn load(&mut self, routine: Routine, tier: Tier) -> Result<()> {
        if let Entry::Vacant(entry) = self.bodies.entry(routine) {
            let table = <Templates as Compiled<MapTemplate>>::entry().ptx;
            let module = module_text(table, routine_kernel(routine), tier)?;
            entry.insert(split_kernel(&module)?.1.to_owned());
        }
        Ok(())
    }

    /// The braces keep the routine's registers apart, and each copy gets labels of its own.
    fn paste(&mut self, text: &mut String, routine: Routine, guard: Option<&str>) {
        self.pasted += 1;
        let end = format!("$R{}", self.pasted);
        let body = self.bodies[&routine]
            .replace("$L", &format!("{end}L"))
            .replace("ret;", &format!("bra {end};"));
        if let Some(guard) = guard {
            _ = write!(text, "@!{guard} bra {end};");
        }
        _ = write!(text, "\n// {}\n{{{body}}}\n{end}:\n", routine_kernel(routine));
    }
}
