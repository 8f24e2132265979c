//! A matrix prepared for many products.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use warpfold::launch::Call;
use warpfold::{Buffer, Error, Index, Operand, Result, Slice, SliceMut, Stream};

use super::pages::{PagedColumns, narrow_columns};
use super::panels::Stack;
use super::product::ColumnArray;
use super::{Entries, PlanFormat, PlanOptions, Schedule, Vectors, passes};
use crate::launch::null;
use crate::{Compressed, CsrView, Owned, Rows, Storage, Value};

/// A CSR matrix, or a view of one, with what makes its products faster.
///
/// The plan studies the matrix once, and may keep a narrower copy of its columns or, if they are
/// scattered, a copy of it in panels: see [`PlanFormat`]. Products have the same bits on every run,
/// but may be rounded otherwise than those without the plan.
///
/// ```
/// # use warpfold::DeviceTransform;
/// # use warpfold_sparse::{Csr, SpmvPlan};
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let a = Csr::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 1], &[1.0, 2.0, 3.0])?;
/// let mut plan = SpmvPlan::new(&stream, a)?;
/// let (x, mut y) = (stream.upload(&[1.0, 10.0, 100.0])?, stream.allocate(2)?);
/// plan.spmv(&stream, &x, &mut y)?;
/// assert_eq!(stream.download(&y)?, [201.0, 30.0]);
///
/// plan.update_values(&stream, |values| DeviceTransform::fill(&stream, values, 1.0))?;
/// plan.spmv(&stream, &x, &mut y)?;
/// assert_eq!(stream.download(&y)?, [101.0, 10.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct SpmvPlan<S: Storage, T: Value, O: Index = u64, I: Index = u32> {
    matrix: Compressed<Rows, S, T, O, I>,
    copy: Copied<T>,
    /// One for each panel of a copy, or else one.
    parts: Vec<Part>,
    /// Whether the copy has missed a change to the values.
    is_stale: bool,
}

enum Copied<T> {
    /// With the number of passes over the matrix.
    Nothing(u32),
    Columns32(Buffer<u32>),
    Columns16(PagedColumns),
    Panels(Stack<T>),
}

struct Part {
    schedule: Schedule,
    cuts: Option<Buffer<u64>>,
}

impl<T: Value> Copied<T> {
    /// The copy that saves the most traffic. One that the device has no room for is passed over.
    fn choose<O: Index, I: Index>(
        stream: &Stream,
        matrix: CsrView<T, O, I>,
        options: &PlanOptions,
    ) -> Result<Self> {
        if matrix.nnz() == 0 || u32::try_from(matrix.cols()).is_err() {
            return Ok(Self::Nothing(1));
        }
        if options.narrow_columns
            && let Some(columns) = if_room(PagedColumns::encode(stream, matrix))?
        {
            return Ok(Self::Columns16(columns));
        }
        let panel_bytes = options.panel_bytes_on(stream.device().info());
        if let Some(bytes) = panel_bytes.filter(|_| options.copy_matrix)
            && let Some(stack) = if_room(Stack::new(stream, matrix, bytes))?
        {
            return Ok(Self::Panels(stack));
        }
        if options.narrow_columns
            && size_of::<I>() == 8
            && let Some(columns) = if_room(narrow_columns(stream, matrix).map(Some))?
        {
            return Ok(Self::Columns32(columns));
        }
        Ok(Self::Nothing(panel_bytes.map_or(1, |bytes| passes::count(matrix, bytes))))
    }
}

fn if_room<T>(made: Result<Option<T>>) -> Result<Option<T>> {
    if matches!(made, Err(Error::OutOfMemory { .. })) { Ok(None) } else { made }
}

impl<S: Storage, T: Value, O: Index, I: Index> SpmvPlan<S, T, O, I> {
    /// Studies `matrix`, and waits for that. Pass [`view`](Compressed::view) to keep the matrix.
    pub fn new(stream: &Stream, matrix: Compressed<Rows, S, T, O, I>) -> Result<Self> {
        Self::with_options(stream, matrix, &PlanOptions::default())
    }

    /// As [`new`](Self::new), with other settings.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (1, 2), &[0, 2], &[0, 1], &[2.0, 3.0])?;
    /// let mut options = PlanOptions::default();
    /// options.copy_matrix = false;
    /// let plan = SpmvPlan::with_options(&stream, a, &options)?;
    /// let (x, mut y) = (stream.upload(&[1.0, 10.0])?, stream.upload(&[0.5])?);
    /// plan.spmv_scaled(&stream, 2.0, &x, 1.0, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [64.5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn with_options(
        stream: &Stream,
        matrix: Compressed<Rows, S, T, O, I>,
        options: &PlanOptions,
    ) -> Result<Self> {
        options.check()?;
        let copy = Copied::choose(stream, matrix.view(), options)?;
        let counts = match &copy {
            Copied::Panels(stack) => stack.sizes(stream)?,
            _ => vec![matrix.nnz()],
        };
        let mut plan = Self { matrix, copy, parts: Vec::new(), is_stale: false };
        for (panel, nnz) in counts.into_iter().enumerate() {
            let longest = plan.matrix.facts.longest.min(nnz as u64);
            let sizes = options.sizes::<T>(plan.format());
            let schedule = Schedule::new(plan.matrix.rows(), nnz, longest, sizes);
            let mut cuts = schedule.cut_words().map(|words| stream.allocate(words)).transpose()?;
            // SAFETY: the schedule is that of these rows, and there is room for its cuts.
            unsafe {
                stream.enqueue(|call| {
                    let cuts = cuts.as_mut().map_or(Ok(null()), |cuts| call.write("cuts", cuts))?;
                    schedule.cut(call, plan.panel(plan.bind(call)?, panel).offsets, cuts)
                })?;
            }
            plan.parts.push(Part { schedule, cuts });
        }
        Ok(plan)
    }

    /// `y = A x`.
    pub fn spmv<'a>(
        &self,
        stream: &Stream,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.spmv_scaled(stream, T::ONE, x, T::ZERO, y)
    }

    /// `y = alpha A x + beta y`. If `beta` is zero, `y` is not read.
    pub fn spmv_scaled<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        x: impl Into<Slice<'a, T>>,
        beta: impl Into<Operand<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        if self.is_stale {
            let reason = "could not take up its matrix's new values: call `refresh`";
            return Err(Error::invalid("the plan", reason));
        }
        let vectors = Vectors { alpha: alpha.into(), x: x.into(), beta: beta.into(), y: y.into() };
        let carries = self.parts.iter().filter_map(|part| part.schedule.carries()).max();
        let passes = if let Copied::Nothing(passes) = self.copy { passes } else { 1 };
        // SAFETY: the matrix is valid, the parts are its own, and `bind` checks the vectors.
        unsafe {
            stream.enqueue(|call| {
                let mut product = vectors.bind(call, self.matrix.shape(), carries)?;
                let entries = self.bind(call)?;
                for (panel, Part { schedule, cuts }) in self.parts.iter().enumerate() {
                    let cuts = cuts.as_ref().map_or(Ok(null()), |cuts| call.read("plan", cuts))?;
                    product.add(call, (schedule, cuts), self.panel(entries, panel), passes)?;
                }
                Ok(())
            })
        }
    }

    /// Takes up values that were changed behind a view of raw memory. Does not wait.
    ///
    /// If that fails, a plan that keeps a copy of the values refuses products until it succeeds.
    pub fn refresh(&mut self, stream: &Stream) -> Result<()> {
        let Copied::Panels(stack) = &mut self.copy else { return self.check_device(stream) };
        self.is_stale = true;
        stack.refresh(stream, self.matrix.view()).map(|()| self.is_stale = false)
    }

    /// What the products read.
    pub fn format(&self) -> PlanFormat {
        match &self.copy {
            Copied::Nothing(passes) => PlanFormat::uncopied(*passes),
            Copied::Columns32(_) => PlanFormat::Columns32,
            Copied::Columns16(_) => PlanFormat::Columns16,
            Copied::Panels(stack) => PlanFormat::Panels(stack.count()),
        }
    }

    /// The device memory that the plan takes beyond the matrix.
    pub fn bytes(&self) -> u64 {
        let cuts: usize = self.parts.iter().filter_map(|part| part.schedule.cut_words()).sum();
        let copy = match &self.copy {
            Copied::Nothing(_) => 0,
            Copied::Columns32(columns) => 4 * columns.len(),
            Copied::Columns16(columns) => columns.bytes(),
            Copied::Panels(stack) => stack.bytes(),
        };
        (copy + 8 * cuts) as u64
    }

    /// The matrix.
    pub fn matrix(&self) -> &Compressed<Rows, S, T, O, I> {
        &self.matrix
    }

    /// Frees the plan, and gives the matrix back.
    pub fn into_matrix(self) -> Compressed<Rows, S, T, O, I> {
        self.matrix
    }

    fn check_device(&self, stream: &Stream) -> Result<()> {
        // SAFETY: nothing is launched.
        unsafe { stream.enqueue(|call| self.matrix.bind(call).map(drop)) }
    }

    fn bind(&self, call: &Call) -> Result<Entries<T>> {
        let columns = match &self.copy {
            Copied::Panels(stack) => return stack.bind(call),
            Copied::Nothing(_) => None,
            Copied::Columns32(columns) => Some(ColumnArray::Narrow(call.read("plan", columns)?)),
            Copied::Columns16(columns) => Some(ColumnArray::Pages(columns.bind(call)?)),
        };
        let own = Entries::of(self.matrix.bind(call)?);
        Ok(Entries { columns: columns.unwrap_or(own.columns), ..own })
    }

    fn panel(&self, entries: Entries<T>, panel: usize) -> Entries<T> {
        Entries { offsets: entries.offsets.skip((panel * self.matrix.rows()) as u64), ..entries }
    }
}

impl<T: Value, O: Index, I: Index> SpmvPlan<Owned, T, O, I> {
    /// Lets `update` change the values in place, and takes them up, even if it fails or panics.
    /// Does not wait.
    pub fn update_values<R>(
        &mut self,
        stream: &Stream,
        update: impl FnOnce(SliceMut<T>) -> Result<R>,
    ) -> Result<R> {
        let no_values = || Error::invalid("matrix", "is a pattern, which has no values");
        self.check_device(stream)?;
        let values = self.matrix.values_mut().ok_or_else(no_values)?;
        let updated = catch_unwind(AssertUnwindSafe(|| update(values)));
        let refreshed = self.refresh(stream);
        refreshed.and(updated.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl<S: Storage, T: Value, O: Index, I: Index> fmt::Debug for SpmvPlan<S, T, O, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SpmvPlan({:?}, {:?}, {} bytes)", self.matrix, self.format(), self.bytes())
    }
}
