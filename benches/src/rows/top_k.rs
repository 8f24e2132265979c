//! The largest keys of each row and the middle key, beside CUB and PyTorch; and draws from rows.

use anyhow::{Result, ensure};
use warpfold::{DType, DeviceSample, DeviceTopK, SampleOptions, TopK};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Data, Item, Pattern, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job};
use crate::row::{Outcome, Row, Target, ratio};
use crate::segments::Form;

/// As in `peers/pytorch.py`.
const TEMPERATURE: f64 = 0.1;
const TOP_P: f64 = 0.9;

/// The kinds of keys that the floors hold for.
pub const KINDS: [Data; 4] = [Data::Random, Data::Sorted, Data::Equal, Data::FewValues];

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// So many keys, and their indices.
    Largest(usize),
    /// The same, beside `DeviceBatchedTopK` too.
    Batched(usize),
    /// The lower of the two in the middle, which is PyTorch's median.
    Middle,
}

#[derive(Clone, Copy)]
struct Select {
    wanted: Wanted,
    data: Data,
    rows: usize,
    row_len: usize,
}

pub fn rows() -> Vec<Row> {
    use Wanted::{Batched, Largest, Middle};
    let (vocabulary, mut all) = (1 << 17, Vec::new());
    for (name, wanted, rows, row_len, floor, goal) in [
        ("64-of-2^28", Largest(64), 1, 1 << 28, 1.4, 2.7),
        ("64-of-2^20", Largest(64), 1, 1 << 20, 1.0, 2.0),
        ("50-of-256x131072", Largest(50), 256, vocabulary, 3.0, 7.0),
        ("2048-of-256x131072", Largest(2048), 256, vocabulary, 3.0, 7.0),
        ("8-of-2^20x256", Largest(8), 1 << 20, 256, 8.0, 25.0),
        ("median-of-2^28", Middle, 1, 1 << 28, 8.0, 25.0),
    ] {
        let row = |data| {
            let name = format!("top-k/{name}/{data}");
            Select { wanted, data, rows, row_len }.row(
                name,
                (ratio(floor), ratio(goal)),
                DType::F32,
            )
        };
        all.extend(KINDS.map(row));
    }
    for (k, rows, row_len) in
        [(50, 1, vocabulary), (50, 256, vocabulary), (2048, 256, vocabulary), (8, 1 << 20, 256)]
    {
        let (name, targets) =
            (format!("top-k/batched/{k}-of-{rows}x{row_len}"), (Target::default(), ratio(1.2)));
        all.push(Select { wanted: Batched(k), data: Data::Random, rows, row_len }.row(
            name,
            targets,
            DType::F32,
        ));
    }
    let one_row = |data| {
        let job = Select { wanted: Largest(50), data, rows: 1, row_len: vocabulary };
        job.row(format!("top-k/50-of-1x131072/{data}"), (ratio(3.0), ratio(7.0)), DType::F32)
    };
    all.extend(KINDS.map(one_row));
    for (rows, floor, goal) in [(256, 5.0, 15.0), (1, 2.0, 5.0)] {
        let name = format!("sample/top-p/{rows}x131072");
        all.push(Row::new(name, (ratio(floor), ratio(goal)), move |bench| {
            sample(bench, rows, vocabulary)
        }));
    }
    all
}

pub fn draw(dice: &mut Dice) -> Row {
    dice.pick(&[draw_top, draw_top, draw_top, draw_sample])(dice)
}

/// The host checks each draw, so the logits are few enough for it.
fn draw_sample(dice: &mut Dice) -> Row {
    let len = dice.size(1 << 8..=1 << 25);
    let row_len = dice.size(8..=len.min(1 << 18));
    let rows = len / row_len;
    Row::new(format!("sample/top-p/{rows}x{row_len}"), ANY_CASE, move |bench| {
        sample(bench, rows, row_len)
    })
}

fn draw_top(dice: &mut Dice) -> Row {
    let (dtype, len, data) = (dice.dtype(), dice.len(), dice.data());
    let short = dice.size(8..=len.min(1 << 20));
    let row_len = dice.pick(&[len, short, short]);
    let (k, rows) = (dice.size(1..=(row_len / 2).min(1 << 13)), len / row_len);
    let name = format!("top-k/{k}/{data}/{dtype}/{rows}x{row_len}");
    Select { wanted: Wanted::Largest(k), data, rows, row_len }.row(name, ANY_CASE, dtype)
}

impl Job for Select {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (row_len, len) = Form::Rows(self.row_len).fit(bench.scaled(self.rows * self.row_len));
        let (rows, keys) = (len / row_len, bench.generate::<T>(len, self.data.pattern::<T>(len))?);
        let mut case = Case::new(bench, size_of::<T>() * len);
        let (kept, first, job) = match self.wanted {
            Wanted::Largest(k) | Wanted::Batched(k) => (k.min(row_len), 0, format!("top-{k}")),
            Wanted::Middle => (1, row_len / 2, "median".to_owned()),
        };
        case.torch(&job, &[rows, row_len]);
        let cuts = Form::Rows(row_len).cut(bench, len)?;
        let (mut best, mut indices) =
            (bench.stream.allocate(rows * kept)?, bench.stream.allocate::<u32>(rows * kept)?);
        let (input, output, places) =
            (bench.address(&keys)?, case.output("keys", &best)?, bench.address(&indices)?);
        let (arguments, file) =
            ([input, output, row_len as u64, kept as u64], typed::<T>("cub_top_k"));
        // SAFETY: those are the peers' arguments.
        unsafe {
            case.peer(
                &file,
                "ranks_by_sort",
                &[&arguments[..], &[first as u64], &cuts.arguments(bench)?].concat(),
            )?;
            match self.wanted {
                // The floor of one row of a model's logits is set against PyTorch.
                Wanted::Largest(_) if rows == 1 && row_len != 1 << 17 => {
                    case.unchecked_peer(&file, "top_k", &[&arguments[..], &[places]].concat())?;
                }
                Wanted::Batched(k) => {
                    let name = format!("top_{k}_of_{row_len}");
                    case.peer_if_it_applies(
                        "cub_batched_top_k",
                        &name,
                        &[input, output, places, rows as u64],
                    );
                }
                _ => case.reference_only = true,
            }
        }
        let top = TopK::largest(first + kept).of_each(cuts.segments());
        case.run(|stream| match self.wanted {
            Wanted::Middle => DeviceTopK::kth(stream, &keys, &mut best, top),
            _ => DeviceTopK::keys_and_indices(stream, &keys, &mut best, &mut indices, top),
        })
    }
}

/// No peer gives the same draws, so the host checks that each lies in its row's nucleus.
fn sample(bench: &Bench, rows: usize, row_len: usize) -> Result<Option<Outcome>> {
    let (row_len, len) = Form::Rows(row_len).fit(bench.scaled(rows * row_len));
    let (logits, mut drawn) = (
        bench.generate::<f32>(len, Pattern::Uniform)?,
        bench.stream.allocate::<u32>(len / row_len)?,
    );
    let mut case = Case::new(bench, 4 * len);
    case.torch("top-p", &[len / row_len, row_len]);
    case.is_checked_by_row = true;
    let mut seeds = 0..;
    let outcome = case.run(|stream| {
        let options =
            SampleOptions::seeded(seeds.next().unwrap_or(0)).temperature(TEMPERATURE).top_p(TOP_P);
        DeviceSample::logits(stream, &logits, &mut drawn, options)
    })?;
    let (logits, drawn) = (bench.stream.download(&logits)?, bench.stream.download(&drawn)?);
    for (row, index) in logits.chunks(row_len).zip(drawn) {
        let weight = |logit: &f32| (f64::from(*logit) / TEMPERATURE).exp();
        let ahead: f64 = row.iter().filter(|&&logit| logit > row[index as usize]).map(weight).sum();
        ensure!(
            ahead < (TOP_P + 1e-5) * row.iter().map(weight).sum::<f64>(),
            "{index} is outside its nucleus"
        );
    }
    Ok(outcome)
}
