//! The text of a kernel's module: finding it, and what the loader reads from it and adds to it.

use warpfold_device::Compiled;
use warpfold_device::internal::Ptx;

use crate::{Error, Result, Tier};

/// The stack that a chain of calls takes besides its variables, for saved and spilled registers.
const REGISTER_BYTES: usize = 1536;

/// The PTX module of the kernel `K`, to load and launch with another crate.
///
/// Its one entry has the name of the table's line, and takes a `K` by value and
/// [`shared_bytes`](warpfold_device::Kernel::shared_bytes) of dynamic shared memory. Loaded that
/// way, it prints nothing, and a panic ends it with no message.
pub fn ptx<K, T: Compiled<K>>(_table: T, tier: Tier) -> Result<String> {
    let entry = T::entry();
    module(entry.ptx, entry.name, tier)
}

/// The module of `kernel`, which the table lacks if its build found the PTX stale.
pub fn module(table: &Ptx, kernel: &'static str, tier: Tier) -> Result<String> {
    let archive = if tier == Tier::Tuned { table.tuned } else { table.portable };
    let member = warpfold_archive::members(archive).into_iter().find(|it| it.name == kernel);
    let ptx = member.and_then(|member| member.ptx()).map(limit_registers);
    ptx.ok_or(Error::StalePtx { package: table.package, kernel })
}

/// The directive that a kernel asks for with `limit_registers`.
fn register_limit(ptx: &str) -> Option<String> {
    let (most, _) = ptx.split_once("warpfold_registers_")?.1.split_once(';')?;
    Some(format!(".maxnreg {most}\n"))
}

fn limit_registers(ptx: String) -> String {
    register_limit(&ptx).map(|limit| before_body(&ptx, &limit)).unwrap_or(ptx)
}

/// The module with its kernel held to the registers that a block of `threads` threads can have.
pub(super) fn for_threads(ptx: &str, threads: u32) -> String {
    let unlimited = ptx.replacen(&register_limit(ptx).unwrap_or_default(), "", 1);
    before_body(&unlimited, &format!(".maxntid {threads}\n"))
}

fn before_body(ptx: &str, directive: &str) -> String {
    let body = ptx.find(".entry").and_then(|entry| Some(entry + ptx[entry..].find('{')?));
    let (head, body) = ptx.split_at(body.unwrap_or(ptx.len()));
    format!("{head}{directive}{body}")
}

/// The stack to reserve for a module, unless the driver can work that out by itself.
///
/// It cannot when there are calls through pointers, as formatting makes. The sum of all frames
/// covers any chain of calls in which no function comes twice.
pub(super) fn stack_bytes(ptx: &str) -> Option<usize> {
    let variables = ptx
        .lines()
        .filter(|line| line.starts_with(".local "))
        .filter_map(|line| line.split_once('[')?.1.split_once(']')?.0.parse::<usize>().ok());
    ptx.contains(".callprototype").then(|| REGISTER_BYTES + variables.sum::<usize>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_with_no_module_is_refused() {
        let table = Ptx { package: "k", portable: &[], tuned: &[] };
        let refused = Err(Error::StalePtx { package: "k", kernel: "scan" });
        assert_eq!(module(&table, "scan", Tier::Portable), refused);
    }

    #[test]
    fn a_bound_on_threads_goes_before_the_kernels_body() {
        assert_eq!(
            for_threads(".func f()\n{\n}\n.entry k(\n)\n{\n}\n", 1024),
            ".func f()\n{\n}\n.entry k(\n)\n.maxntid 1024\n{\n}\n"
        );
    }

    #[test]
    fn a_wish_for_few_registers_yields_to_a_bound_on_threads() {
        let with = |directive| format!(".entry k(\n)\n{directive}{{\nwarpfold_registers_80;\n}}");
        assert_eq!(limit_registers(with("")), with(".maxnreg 80\n"));
        assert_eq!(for_threads(&with(".maxnreg 80\n"), 1024), with(".maxntid 1024\n"));
    }

    #[test]
    fn a_stack_is_reserved_only_for_calls_through_pointers() {
        let frames =
            ".local .align 8 .b8 __local_depot0[1000];\n.local .align 4 .b8 __local_depot7[24];\n";
        assert_eq!(stack_bytes(frames), None);
        assert_eq!(
            stack_bytes(&format!("{frames}p : .callprototype ()_ ();\n")),
            Some(1024 + REGISTER_BYTES)
        );
    }
}
