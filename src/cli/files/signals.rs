//! Ends the process cleanly on Ctrl-C and SIGTERM, and when a mapped file is cut short.
//!
//! Nothing is set up until there is something to clean up. A thread then waits for the signals,
//! unless the work is so short that a signal can wait for it instead.

use std::ffi::c_int;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard};

use signal_hook::consts::{SIGBUS, SIGINT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};
use signal_hook::{flag, low_level};

use super::stamp::Stamp;
use super::{mapping, temporary};
use crate::console::{Console, shown};
use crate::parallel::lock;

/// SIGHUP is left alone, since a handler for it would undo `nohup`.
const INTERRUPTS: [c_int; 2] = [SIGINT, SIGTERM];

static STATE: Mutex<State> = Mutex::new(State {
    watcher: None,
    delay: None,
    is_delaying: false,
    mapped: Vec::new(),
});

struct State {
    watcher: Option<Handle>,
    delay: Option<Delay>,
    is_delaying: bool,
    mapped: Vec<(PathBuf, Stamp)>,
}

/// Handlers that either end the process at once, or note the signal for later.
#[derive(Clone, Default)]
struct Delay {
    ends_at_once: Arc<AtomicBool>,
    caught: Arc<AtomicUsize>,
}

/// From now on, an interrupt removes the temporary files before it ends the process.
pub fn watch() -> io::Result<()> {
    let mut state = state();
    if !state.is_delaying {
        state.watcher()?;
    }
    Ok(())
}

/// From now on, the loss of this file's pages ends the process with a message.
pub fn watch_mapping(path: &Path, stamp: &Stamp) -> io::Result<()> {
    let mut state = state();
    if state.mapped.is_empty() {
        mapping::remove_default_fault_handler();
        state.watcher()?.add_signal(SIGBUS)?;
    }
    state.mapped.push((path.to_owned(), stamp.clone()));
    Ok(())
}

/// Makes an interrupt wait for short work that leaves no temporary file. This starts no thread.
pub fn delayed<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let delay = state().start_delay()?;
    let result = work();
    state().end_delay();
    match delay.caught.load(SeqCst) {
        0 => Ok(result),
        signal => end_by(signal as c_int),
    }
}

impl State {
    fn watcher(&mut self) -> io::Result<Handle> {
        if let Some(watcher) = &self.watcher {
            return Ok(watcher.clone());
        }
        let mut signals = Signals::new(INTERRUPTS)?;
        let watcher = signals.handle();
        std::thread::Builder::new().spawn(move || match signals.forever().next() {
            Some(SIGBUS) => report_lost_pages(),
            Some(interrupt) => end_by(interrupt),
            None => {}
        })?;
        if let Some(delay) = &self.delay {
            delay.ends_at_once.store(false, SeqCst);
        }
        Ok(self.watcher.insert(watcher).clone())
    }

    fn start_delay(&mut self) -> io::Result<Delay> {
        let delay = match self.delay.take() {
            Some(delay) => delay,
            None => Delay::install()?,
        };
        delay.ends_at_once.store(false, SeqCst);
        self.is_delaying = true;
        Ok(self.delay.insert(delay).clone())
    }

    fn end_delay(&mut self) {
        self.is_delaying = false;
        if let Some(delay) = &self.delay {
            delay.ends_at_once.store(self.watcher.is_none(), SeqCst);
        }
    }
}

impl Delay {
    fn install() -> io::Result<Self> {
        let delay = Self::default();
        for signal in INTERRUPTS {
            flag::register_usize(signal, delay.caught.clone(), signal as usize)?;
            flag::register_conditional_default(signal, delay.ends_at_once.clone())?;
        }
        Ok(delay)
    }
}

fn state() -> MutexGuard<'static, State> {
    lock(&STATE)
}

/// Dies of the signal itself, so that a shell or `make` stops too.
fn end_by(signal: c_int) -> ! {
    temporary::remove_all_for_good();
    let _ = low_level::emulate_default_handler(signal);
    low_level::exit(1)
}

/// The thread that touched the page is trying it again and again meanwhile.
fn report_lost_pages() -> ! {
    temporary::remove_all_for_good();
    let mapped = &state().mapped;
    let message = match mapped
        .iter()
        .find(|(path, stamp)| stamp.is_overwritten(path))
    {
        Some((path, _)) => format!("{}: {}", shown(path), mapping::OVERWRITTEN),
        None => "an input file can no longer be read".to_owned(),
    };
    Console::new().error(message);
    low_level::exit(1)
}
