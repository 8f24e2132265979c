//! Room for a case's results, and their comparison on the device with its plain loop's.

use warpfold::launch::Grid;
use warpfold::*;
use warpfold_test_kernels::TestKernels;
use warpfold_test_kernels::stress::Verify;

use super::{Case, GUARDS, Outputs};

pub struct Checker {
    words: Buffer<u32>,
    total: Scalar<u64>,
    tally: Buffer<u64>,
    /// The words that have been sent to be compared.
    compared: u64,
}

impl Checker {
    /// For cases of up to `len` items.
    pub fn new(stream: &Stream, len: usize) -> Result<Self> {
        let mut checker = Self::blank(stream, len)?;
        DeviceTransform::fill(stream, &mut checker.words, Verify::BLANK).map(|()| checker)
    }

    /// For a call that is never run.
    pub fn blank(stream: &Stream, len: usize) -> Result<Self> {
        Ok(Self {
            words: stream.allocate(3 + 2 * len + GUARDS)?,
            total: stream.scalar(Verify::BLANK.into())?,
            tally: stream.upload(&[0, 0, u64::MAX])?,
            compared: 0,
        })
    }

    /// Enqueues the case's call.
    pub fn call(&mut self, stream: &Stream, case: &Case) -> Result<()> {
        let (start, len) = (Case::start(case.len()), case.len());
        let (first, second) = self.words.slice_mut(start..start + 2 * len)?.split_at(len)?;
        (case.family.call)(stream, &case.inputs, Outputs { first, second, total: &mut self.total })
    }

    /// Enqueues the comparison of what the case's call left.
    pub fn verify(&mut self, stream: &Stream, case: &Case, label: u32) -> Result<()> {
        let len = case.expected.len();
        self.compared += len as u64 + 1;
        // SAFETY: both arrays have `len` words, each with one thread, and the tally is atomic.
        unsafe {
            stream.enqueue(|call| {
                let kernel = Verify {
                    words: call.write("words", self.words.slice_mut(..len)?)?,
                    expected: call.read("expected", &case.expected)?,
                    len: len as u32,
                    label,
                    total: call.write("total", &mut self.total)?,
                    expected_total: case.total,
                    tally: call.write("tally", &mut self.tally)?,
                };
                call.launch(TestKernels, &kernel, Grid::new(len.div_ceil(2048) as u32, 128))
            })
        }
    }

    /// Waits, asserts that every word so far was compared and right, and returns their number.
    #[track_caller]
    pub fn expect_all_right(&self, stream: &Stream, describe: impl Fn(u32) -> String) -> u64 {
        let tally = stream.download(&self.tally).unwrap();
        let (right, wrong, label, word) = (tally[0], tally[1], tally[2] >> 32, tally[2] as u32);
        assert!(wrong == 0, "{wrong} wrong, from word {word} of {}", describe(label as u32));
        assert_eq!(right, self.compared, "not every word was compared");
        right
    }
}

#[test]
#[should_panic = "1 wrong, from word 1234 of call 7"]
fn one_wrong_word_is_found() {
    let stream = warpfold_tests::stream();
    let case = Case::new(&stream, &super::LOOK_BACKS[0], 0, 1500).unwrap();
    let mut checker = Checker::new(&stream, 1500).unwrap();
    checker.call(&stream, &case).unwrap();
    stream.zero(checker.words.slice_mut(1234..1235).unwrap()).unwrap();
    checker.verify(&stream, &case, 7).unwrap();
    checker.expect_all_right(&stream, |label| format!("call {label}"));
}

#[test]
#[should_panic = "1501 wrong, from word 0 of call 1"]
fn results_do_not_pass_a_second_time() {
    let stream = warpfold_tests::stream();
    let case = Case::new(&stream, &super::LOOK_BACKS[0], 0, 1500).unwrap();
    let mut checker = Checker::new(&stream, 1500).unwrap();
    checker.call(&stream, &case).unwrap();
    (0..2).for_each(|label| checker.verify(&stream, &case, label).unwrap());
    checker.expect_all_right(&stream, |label| format!("call {label}"));
}
