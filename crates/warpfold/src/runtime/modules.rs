//! The kernels that a GPU has loaded.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::ptr::null;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::driver::{Driver, result_of};
use super::mailbox::Mailbox;
use super::{Filling, Handle, Launch, ptx};
use crate::{DeviceInfo, Error, Result};

const MAX_THREADS_PER_BLOCK: u32 = 0;
const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
const INPUT_PTX: u32 = 1;
const LIMIT_STACK_BYTES: u32 = 0;
/// Holds a kernel to 128 registers. Code that formats floats would take 255, even if it never runs.
const THREADS_WHEN_FORMATTING: u32 = 512;

/// How many modules wait to be unloaded before that is done.
const UNLOADED_TOGETHER: usize = 64;

/// A wait for a whole context would spoil these.
static OPEN_CAPTURES: Mutex<usize> = Mutex::new(0);

/// Runs what begins a capture, and unloads nothing until [`end_capture`].
pub fn begin_capture(begin: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut open = lock(&OPEN_CAPTURES);
    begin().map(|()| *open += 1)
}

pub fn end_capture<R>(end: impl FnOnce() -> R) -> R {
    let ended = end();
    *lock(&OPEN_CAPTURES) -= 1;
    ended
}

/// What turns PTX into machine code.
#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    /// It takes one module of a context at a time.
    Loader,
    /// It works on many threads at once.
    Linker,
}

struct Loaded {
    module: Handle,
    function: Handle,
    /// The largest block whose registers fit.
    max_threads: u32,
}

#[derive(Default)]
pub struct Modules {
    /// By the address of the kernel's table or filling, and its name: the module as it was first
    /// loaded, then any that were squeezed into fewer registers for larger blocks.
    loaded: Mutex<HashMap<(usize, &'static str), Vec<Loaded>>>,
    /// The fillings of loaded modules. These references keep their addresses from being used again.
    fillings: Mutex<Vec<Weak<dyn Filling>>>,
    /// Made when the first module that needs it is loaded.
    mailbox: Mutex<Option<Mailbox>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Modules {
    /// The function to launch, which the driver compiles on first use. The context is current.
    pub fn function<D: Driver>(
        &self,
        launch: &Launch,
        info: &DeviceInfo,
        compiler: Compiler,
    ) -> Result<Handle> {
        let (key, filling) = (launch.module_key(), launch.bound.map(|bound| &bound.filling));
        let fits = |variant: &&Loaded| variant.max_threads >= launch.grid.threads;
        if let Some(variant) = lock(&self.loaded).get(&key).and_then(|all| all.iter().find(fits)) {
            return Ok(variant.function);
        }
        if let Some(filling) = filling {
            self.unload_forgotten::<D>()?;
            lock(&self.fillings).push(Arc::downgrade(filling));
        }
        // Compiling takes a while, so other threads' launches go on meanwhile.
        let variant = self.compile::<D>(launch, info, compiler)?;
        let function = variant.function;
        lock(&self.loaded).entry(key).or_default().push(variant);
        Ok(function)
    }

    /// Unloads the modules of fillings that are gone. One may still be running, so this waits for the
    /// context, and for that reason does it only for many at once.
    fn unload_forgotten<D: Driver>(&self) -> Result<()> {
        let mut fillings = lock(&self.fillings);
        let gone = Vec::from_iter(
            fillings.iter().filter(|it| it.strong_count() == 0).map(|it| it.as_ptr().addr()),
        );
        if gone.len() < UNLOADED_TOGETHER {
            return Ok(());
        }
        let open_captures = lock(&OPEN_CAPTURES);
        if *open_captures > 0 {
            return Ok(());
        }
        // SAFETY: the context is current. Launches and graphs hold their fillings, so once it has been
        // waited for, nothing uses these modules.
        unsafe {
            D::cuCtxSynchronize()?;
            for (_, variants) in lock(&self.loaded).extract_if(|(owner, _), _| gone.contains(owner))
            {
                variants.iter().for_each(|loaded| _ = D::cuModuleUnload(loaded.module));
            }
        }
        fillings.retain(|filling| !gone.contains(&filling.as_ptr().addr()));
        Ok(())
    }

    /// Loads the kernel in a form whose registers leave room for the launch's block.
    fn compile<D: Driver>(
        &self,
        launch: &Launch,
        info: &DeviceInfo,
        compiler: Compiler,
    ) -> Result<Loaded> {
        let mut text = ptx::module(launch.ptx, launch.name, info.tier)?;
        if let Some(bound) = launch.bound {
            text = bound.filling.fill(&text, info.tier)?;
        }
        if Mailbox::is_needed_by(&text) {
            let mut mailbox = lock(&self.mailbox);
            let kept = mailbox.take().map_or_else(Mailbox::new::<D>, Ok)?;
            text = mailbox.insert(kept).address(launch.name, &text);
        }
        let mut threads = launch.grid.threads;
        if let Some(bytes) = ptx::stack_bytes(&text) {
            reserve_stack::<D>(bytes)?;
            threads = threads.max(THREADS_WHEN_FORMATTING);
        } else {
            let unbounded = load::<D>(launch, &text, info, compiler)?;
            if unbounded.max_threads >= threads {
                return Ok(unbounded);
            }
            // SAFETY: the module was never handed out.
            unsafe { D::cuModuleUnload(unbounded.module) }?;
        }
        load::<D>(launch, &ptx::for_threads(&text, threads), info, compiler)
    }

    /// Prints the lines that kernels have left.
    pub fn print(&self) {
        if let Some(mailbox) = &mut *lock(&self.mailbox) {
            mailbox.print();
        }
    }

    /// The panic behind an error of the driver, if there is one, after the lines that came before it.
    pub fn explain(&self, error: Error) -> Error {
        match (&mut *lock(&self.mailbox), &error) {
            (Some(mailbox), Error::Driver { .. }) => {
                mailbox.print();
                mailbox.panic().map_or(error, Error::Kernel)
            }
            _ => error,
        }
    }
}

fn load<D: Driver>(
    launch: &Launch,
    ptx: &str,
    info: &DeviceInfo,
    compiler: Compiler,
) -> Result<Loaded> {
    let stale = |_| Error::StalePtx { package: launch.ptx.package, kernel: launch.name };
    let (ptx, name) =
        (CString::new(ptx).map_err(stale)?, CString::new(launch.name).map_err(stale)?);
    // SAFETY: both strings end in NUL, and each handle comes from the call before.
    unsafe {
        // What the linker refuses, the loader takes or explains.
        let linked = (compiler == Compiler::Linker).then(|| link::<D>(&name, &ptx).ok()).flatten();
        let module =
            linked.map_or_else(|| result_of(|to| D::cuModuleLoadData(to, ptx.as_ptr())), Ok)?;
        let prepare = || {
            let function = result_of(|to| D::cuModuleGetFunction(to, module, name.as_ptr()))?;
            let shared_bytes = info.max_shared_bytes.cast_signed();
            D::cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes)?;
            let most = result_of(|to| D::cuFuncGetAttribute(to, MAX_THREADS_PER_BLOCK, function))?;
            Ok(Loaded { module, function, max_threads: most.cast_unsigned() })
        };
        prepare().inspect_err(|_| _ = D::cuModuleUnload(module))
    }
}

/// Loads `ptx` by way of the linker. The context is current.
fn link<D: Driver>(name: &CStr, ptx: &CStr) -> Result<Handle> {
    let (text, bytes, mut image_bytes) = (ptx.as_ptr(), ptx.count_bytes() + 1, 0);
    // SAFETY: the results are locals, there are no options, and the image lasts as long as the linker.
    unsafe {
        let linker = result_of(|linker| D::cuLinkCreate_v2(0, null(), null(), linker))?;
        let module =
            D::cuLinkAddData_v2(linker, INPUT_PTX, text, bytes, name.as_ptr(), 0, null(), null())
                .and_then(|()| {
                    result_of(|image| D::cuLinkComplete(linker, image, &raw mut image_bytes))
                })
                .and_then(|image| result_of(|module| D::cuModuleLoadData(module, image)));
        D::cuLinkDestroy(linker).and(module)
    }
}

/// Gives every thread of the current context a stack of at least `bytes`.
fn reserve_stack<D: Driver>(bytes: usize) -> Result<()> {
    // Two threads must not undo each other's raise.
    static CHANGING: Mutex<()> = Mutex::new(());
    let _changing = lock(&CHANGING);
    // SAFETY: the pointer is to a local.
    unsafe {
        if bytes > result_of(|limit| D::cuCtxGetLimit(limit, LIMIT_STACK_BYTES))? {
            D::cuCtxSetLimit(LIMIT_STACK_BYTES, bytes)?;
        }
    }
    Ok(())
}
