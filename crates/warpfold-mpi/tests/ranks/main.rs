//! Each test starts itself again under `mpirun`, on the device that `WARPFOLD_DEVICE` names.

mod failures;
mod folds;
mod products;
mod traffic;

use std::env;
use std::process::{Command, abort};

use warpfold::{Device, DeviceOptions, Stream};
use warpfold_mpi::mpi::topology::SimpleCommunicator;
use warpfold_mpi::{Ranks, mpi};

/// Open MPI's settings for ranks that share this machine and few cores, and use no network.
const ONE_MACHINE: [(&str, &str); 5] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,sm"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
];

/// `mpirun`, in a network namespace that has only loopback where the system allows one. It listens
/// for other machines on any other interface that it sees, and no setting stops that.
fn mpirun() -> Command {
    let isolated = |options: &[&str], program| {
        let mut unshare = Command::new("unshare");
        unshare.args(options).args(["sh", "-c", r#"ip link set lo up && exec "$0" "$@""#, program]);
        unshare
    };
    let works = |options: &&[&str]| {
        isolated(options, "true").output().is_ok_and(|output| output.status.success())
    };
    let options = [&["--net"][..], &["--net", "--map-root-user"]].into_iter().find(works);
    options.map_or_else(|| Command::new("mpirun"), |options| isolated(options, "mpirun"))
}

/// Runs `test` on every rank of a job of each of the `sizes`.
fn on_ranks(sizes: &[usize], test: impl FnOnce(&Ranks, &Stream)) {
    if env::var_os("OMPI_COMM_WORLD_SIZE").is_some() {
        // Unwinding would wait in MPI for the other ranks.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            abort();
        }));
        let _universe = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
        let stream = Device::open(&DeviceOptions::from_env().unwrap()).unwrap().stream().unwrap();
        let ranks = Ranks::new(&SimpleCommunicator::world());
        test(&ranks, &stream);
        return println!("<rank passed>");
    }
    let name = std::thread::current().name().unwrap().to_owned();
    for &size in sizes {
        let mut mpirun = mpirun();
        mpirun.envs(ONE_MACHINE).args(["--oversubscribe", "--bind-to", "none", "--timeout", "300"]);
        mpirun.args(["-n", &size.to_string()]).arg(env::current_exe().unwrap());
        let output = mpirun.args([&name, "--exact", "--include-ignored", "--nocapture"]).output();
        let output = output.expect("mpirun is on the PATH, as `cargo xtask test` arranges");
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let passed = said.matches("<rank passed>").count();
        assert!(
            output.status.success() && passed == size,
            "on {size} ranks: {}\n{said}",
            output.status
        );
    }
}

const ONE_TO_FOUR: &[usize] = &[1, 2, 3, 4];

/// Bits that look random, and that every rank can work out for any index.
fn noise(index: u64) -> u64 {
    let mixed = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 16
}

/// This rank's part of `items`.
fn part<'a, T>(items: &'a [T], distribution: &warpfold_mpi::Distribution) -> &'a [T] {
    &items[distribution.local().start as usize..distribution.local().end as usize]
}
