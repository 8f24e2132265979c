#!/usr/bin/env bash
# Runs the programs of `cargo xtask gpu-bundle` on a machine with a GPU.
set -uo pipefail

usage() {
    cat <<'END'
usage: run.sh COMMAND [ARGUMENT]...
  tests [FILTER]...      the tests, with the short ones that need a GPU, in each runtime and tier
  large [FILTER]...      the full-size tests (default filter: large), in each runtime
  stress [FILTER]...     10^5 calls beside a hog, and for leaks (default filter: stress), in each
                         runtime and tier
  sanitize [FILTER]...   compute-sanitizer on the tests (default filter: small), in each tier
  mpi [FILTER]...        the tests under mpirun, full-size ones too, with the ranks on one GPU
  bench [ROW]...         the table of speeds
  sweep --seed N [ROW]...  cases drawn from the seed, the worst first
  tune [ROW]... [--threads 128,256] [--shared-kib 32,64] [--tier portable] ...
  once ROW...            two calls of each row and no peer, to run under a profiler
  list                   the names of the rows
  cli ARGUMENT...        the warpfold command
  all                    tests, large, stress, sanitize, mpi, bench, and the command's doctor and demo
These variables narrow or change a run:
  RUNTIMES="cudarc cust"  TIERS="tuned portable"  TOOLS="memcheck racecheck initcheck synccheck"
  LIMIT=120 (seconds for each program)  OUT=results (the folder for logs and tables)
END
    exit 2
}

here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
export OUT=${OUT:-results}
cuda=${CUDA_HOME:-/usr/local/cuda}
export PATH=$PATH:$cuda/bin
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$cuda/lib64
read -ra runtimes <<<"${RUNTIMES:-cudarc cust}"
read -ra tiers <<<"${TIERS:-tuned portable}"
read -ra tools <<<"${TOOLS:-memcheck racecheck initcheck synccheck}"
failures=0

limited() {
    timeout --kill-after=5 "${LIMIT:-120}" "$@"
}

fail() {
    echo "FAILED  $*"
    failures=$((failures + 1))
}

# Runs a test program. Its output goes to the log, and only a summary or a failure's end is shown.
check() {
    local label=$1 start=$SECONDS log status
    shift
    log=$(mktemp)
    limited "$@" >"$log" 2>&1
    status=$?
    { echo "== $label" && cat "$log"; } >>"$OUT/tests.log"
    if ((status != 0)); then
        fail "$label: exit status $status after $((SECONDS - start)) s (124 is the time limit)"
        tail -n 25 "$log" | cut -c 1-200
    elif grep -q '^running 0 tests' "$log"; then
        echo "skipped $label: no test matches"
    else
        echo "ok      $label: $(grep -Eo '[0-9]+ passed.* ignored' "$log" | tail -n 1), $((SECONDS - start)) s"
        sed -n 's/.*COUNTED /        /p' "$log"
        matched=1
    fi
    rm -f "$log"
}

# Arguments: a label, a runtime, a tier, then a command in which `{}` stands for each test program.
each_program() {
    local label=$1 runtime=$2 tier=$3 program
    shift 3
    for program in "$here/$runtime"/*; do
        if [[ -x $program ]]; then
            check "$label $runtime $tier ${program##*/}" \
                env WARPFOLD_DEVICE="$runtime" WARPFOLD_TIER="$tier" "${@/#\{\}/$program}"
        else
            echo "skipped $label $runtime $tier: not in this bundle"
        fi
    done
}

# Runs one of the four functions below, and fails if that passed no test at all.
some_tests() {
    matched=0
    "$@"
    ((matched)) || fail "$1: no test program passed"
}

tests() {
    local runtime tier
    for runtime in "${runtimes[@]}"; do
        for tier in "${tiers[@]}"; do
            each_program tests "$runtime" "$tier" {} "$@"
            each_program gpu-only "$runtime" "$tier" {} --ignored --skip large --skip stress "$@"
        done
    done
}

large() {
    local runtime
    for runtime in "${runtimes[@]}"; do
        each_program large "$runtime" "${tiers[0]}" {} --ignored --test-threads 1 --nocapture "${@:-large}"
    done
}

# By default the driver has eight queues, and further streams wait behind others.
stress() {
    local runtime tier
    for runtime in "${runtimes[@]}"; do
        for tier in "${tiers[@]}"; do
            each_program stress "$runtime" "$tier" CUDA_DEVICE_MAX_CONNECTIONS=16 \
                {} --ignored --test-threads 1 --nocapture "${@:-stress}"
        done
    done
}

# Some tests provoke errors of the driver on purpose, so those are not the sanitizer's to report.
sanitize() {
    local tool tier
    for tool in "${tools[@]}"; do
        for tier in "${tiers[@]}"; do
            each_program "$tool" "${runtimes[0]}" "$tier" compute-sanitizer --tool "$tool" \
                --error-exitcode 9 --report-api-errors no --print-limit 10 \
                {} --test-threads 1 "${@:-small}"
        done
    done
}

# Unpacks the bundle's own Open MPI, and tells it where it now is.
mpi() {
    local prefix
    if [[ ! -x $here/mpi/ranks ]]; then
        echo "skipped mpi: not in this bundle"
        return
    fi
    prefix=$(mktemp -d)
    tar -xzf "$here/mpi/openmpi.tar.gz" -C "$prefix" || fail "unpacking Open MPI"
    check "mpi ${runtimes[0]}" env OPAL_PREFIX="$prefix" PRTE_PREFIX="$prefix" PMIX_PREFIX="$prefix" \
        PATH="$prefix/bin:$PATH" LD_LIBRARY_PATH="$prefix/lib:$LD_LIBRARY_PATH" \
        WARPFOLD_DEVICE="${runtimes[0]}" "$here/mpi/ranks" --include-ignored --test-threads 4 "$@"
    rm -rf "$prefix"
}

benches() {
    limited "$here/warpfold-benches" "$@" --peers "$here/peers" --out "$OUT" || fail "$*"
}

cli() {
    limited "$here/warpfold" "$@" || fail "warpfold $*"
}

(($# > 0)) || usage
command=$1
shift
mkdir -p "$OUT" || exit
case $command in
tests | large | stress | sanitize) some_tests "$command" "$@" ;;
bench) benches table "$@" ;;
sweep | tune | once | list) benches "$command" "$@" ;;
cli) cli "$@" ;;
mpi) mpi "$@" ;;
all)
    cli doctor
    cli demo
    some_tests tests
    some_tests large
    some_tests stress
    some_tests sanitize
    mpi
    benches table
    ;;
*) usage ;;
esac
((failures == 0))
