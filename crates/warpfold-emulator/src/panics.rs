//! The place and message of a kernel's panic.

use std::any::Any;
use std::cell::Cell;
use std::sync::Once;
use std::{env, panic, thread};

use warpfold_device::internal::host::is_running;

thread_local! {
    static PLACE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Puts a hook in front of the process's own, since only a hook is told where a panic happened.
///
/// Other panics are passed on. A kernel's comes back as an error, so it is passed on, to be
/// printed, only if a backtrace is asked for.
pub fn watch() {
    static INSTALLED: Once = Once::new();
    // A panicking thread may not change the hook.
    if thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if is_running() {
                PLACE.set(info.location().map(ToString::to_string));
                if env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
                    return;
                }
            }
            earlier(info);
        }));
    });
}

/// The report for the panic that this thread has just caught.
pub fn describe(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    let place = PLACE.take().map(|place| format!(" at {place}")).unwrap_or_default();
    format!("the kernel panicked{place}: {}", text.unwrap_or("with no message"))
}
