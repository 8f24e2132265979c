//! All of CI, in lanes that run side by side, since many steps can use only one core.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::{env, io, thread};

use anyhow::{Result, ensure};

use crate::shell::{command, run, step, target};
use crate::{api, install, lint, tests};

/// Runs every check, even after one has failed.
pub fn run_all(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "ci takes no arguments");
    fs::create_dir_all(target())?;
    let this = env::current_exe()?;
    // Its build takes its turn at cargo's lock, and its long scan then needs none.
    let dependant = command(&this);
    // It builds in a folder of its own, so at the lowest priority it fills the gaps and holds nobody up.
    let mut ptx = command("nice");
    ptx.args(["-n", "19"]).arg(&this);

    step("CI", || {
        let mut results = Vec::new();
        thread::scope(|scope| -> Result<()> {
            let lanes = [("check-dependant", dependant), ("check-ptx", ptx)]
                .map(|(task, program)| (task, scope.spawn(move || logged(task, program))));
            results.push(("test", tests::test_all()));
            results.push(("check-api", api::check(&[])));
            results.push(("check-install", install::check(&[])));
            results.push(("lint", lint::lint(&[])));
            for (task, lane) in lanes {
                results.push((task, lane.join().expect("a lane does not panic")));
                eprintln!("== {task}, which ran beside the rest");
                io::copy(&mut File::open(log(task))?, &mut io::stderr())?;
            }
            Ok(())
        })?;
        let failures = results.into_iter().filter_map(|(task, result)| Some((task, result.err()?)));
        let failures = String::from_iter(failures.map(|(task, why)| format!("\n{task}: {why:#}")));
        ensure!(failures.is_empty(), "CI failed:{failures}");
        Ok(())
    })
}

/// Runs `task` in another `xtask`, whose output goes to a file.
fn logged(task: &str, mut xtask: Command) -> Result<()> {
    let file = File::create(log(task))?;
    run(xtask.arg(task).stdout(file.try_clone()?).stderr(file))
}

fn log(task: &str) -> PathBuf {
    target().join(format!("{task}.log"))
}
